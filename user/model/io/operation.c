#include "model/io/operation.h"

#include "model/io/descriptors.h"

static const char *name_of_descriptor(const struct io_process *process, int32_t fd)
{
	const struct io_descriptor *descriptor = io_descriptor_find(process, fd);

	return descriptor && descriptor->announced ? descriptor->file->name : NULL;
}

struct io_operation io_operation_of(const struct event *event, const struct io_process *process)
{
	struct io_operation operation = { .event = *event, .comm = process ? process->comm : NULL };

	if (event->type == EVENT_BLOCK) {
		operation.file = *event->block.file ? event->block.file : NULL;
		operation.event.block.file = "";
	} else {
		operation.file = name_of_descriptor(process, event->io_call.fd);
		operation.output_file = name_of_descriptor(process, event->io_call.output_fd);
	}
	return operation;
}

uint64_t io_operation_latency_ns(const struct io_operation *operation)
{
	const struct event *event = &operation->event;

	return event->type == EVENT_BLOCK ? event->block.device_ns : event->io_call.latency_ns;
}

uint64_t io_operation_bytes(const struct io_operation *operation)
{
	const struct event *event = &operation->event;

	if (event->type == EVENT_BLOCK)
		return event->block.bytes;
	return event->io_call.error ? 0 : event->io_call.bytes;
}

static bool admits_either_file(const struct io_operation *operation, const struct filter *filter)
{
	return !filter->file || (operation->file && filter_admits_file(filter, operation->file)) ||
	       (operation->output_file && filter_admits_file(filter, operation->output_file));
}

bool io_operation_admitted(const struct io_operation *operation, const struct filter *filter)
{
	return bounds_admit(&filter->latency_ns, io_operation_latency_ns(operation)) &&
	       bounds_admit(&filter->bytes, io_operation_bytes(operation)) &&
	       filter_admits_task(filter, &operation->event,
				  operation->comm ? operation->comm : "") &&
	       admits_either_file(operation, filter);
}
