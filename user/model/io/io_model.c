#include "model/io/io_model.h"

#include "model/io/charge.h"

#define DEFAULT_SLOWEST 10

struct io_model *io_model_create(const struct model_options *options)
{
	const struct filter *filter = &options->filter;
	struct io_model *io = NEW(struct io_model);

	io->filter = filter;
	io->filters_operations = filter->tid_count || filter->cpu_count || filter->file ||
				 filter->latency_ns.set || filter->bytes.set;
	io_tasks_init(&io->tasks);
	io_files_init(&io->files);
	io_descriptors_init(&io->descriptors, &io->files);
	io_causes_init(&io->causes);
	io->slowest_requests.limit = options->slowest ? options->slowest : DEFAULT_SLOWEST;
	io->slowest_file_calls.limit = io->slowest_requests.limit;
	for (size_t i = 0; i < ARRAY_SIZE(io->slowest_calls); i++)
		io->slowest_calls[i].limit = io->slowest_requests.limit;
	return io;
}

/* The parts that hold nothing but activity. */
static void clear_statistics(struct io_model *io)
{
	io_interfaces_clear(&io->interfaces);
	io_calls_clear(&io->calls);
	io_slowest_clear(&io->slowest_requests);
	io_slowest_clear(&io->slowest_file_calls);
	for (size_t i = 0; i < ARRAY_SIZE(io->slowest_calls); i++)
		io_slowest_clear(&io->slowest_calls[i]);
	io->total = (struct io_usage){ 0 };
	io->lost = (struct io_usage){ 0 };
}

void io_model_destroy(struct io_model *io)
{
	if (!io)
		return;
	clear_statistics(io);
	io_devices_clear(&io->devices);
	/* Rows that hold others go first. */
	io_causes_deinit(&io->causes);
	io_descriptors_deinit(&io->descriptors);
	io_files_deinit(&io->files);
	io_tasks_deinit(&io->tasks);
	free(io);
}

void io_model_reset_activity(struct io_model *io, uint64_t time_ns)
{
	(void)time_ns;
	clear_statistics(io);
	io_devices_reset_activity(&io->devices);
	io_causes_reset_activity(&io->causes);
	ledger_reset_usage(&io->descriptors.lifetimes);
	ledger_reset_usage(&io->tasks.processes);
	ledger_reset_usage(&io->tasks.threads);
	for (int kind = 0; kind < DESCRIPTOR_KINDS; kind++)
		ledger_reset_usage(&io->files.by_kind[kind]);
}

static void close_descriptors(struct io_model *io, const struct event *event, uint32_t first,
			      uint32_t last)
{
	struct io_process *process = io_tasks_find_process(&io->tasks, event->pid);

	if (process)
		io_descriptors_close_range(process, first, last, event->time_ns);
}

void io_model_follow_task(struct io_model *io, const struct event *event)
{
	if (event->type == EVENT_PROCESS || event->type == EVENT_EXIT)
		close_descriptors(io, event, 0, UINT32_MAX);
	io_tasks_apply(&io->tasks, event);
	if (event->type == EVENT_EXEC)
		io_descriptors_follow_exec(&io->descriptors,
					   io_tasks_process(&io->tasks, event->pid));
}

void io_model_note_fault(struct io_model *io, const struct event *event, const char *file,
			 uint64_t bytes)
{
	io_charge_fault(io, event, file, bytes);
}

void io_model_apply(struct io_model *io, const struct event *event)
{
	switch (event->type) {
	case EVENT_DESCRIPTOR:
		io_descriptors_announce(&io->descriptors, io_tasks_process(&io->tasks, event->pid),
					event);
		break;
	case EVENT_DESCRIPTORS_CLOSED:
		close_descriptors(io, event, event->descriptors_closed.first,
				  event->descriptors_closed.last);
		break;
	case EVENT_IO_CALL:
		io_charge_call(io, event);
		break;
	case EVENT_BLOCK:
		io_charge_block(io, event);
		break;
	case EVENT_MISSED_IO:
		io_charge_missed(io, event);
		break;
	case EVENT_ALLOCATIONS:
		io_charge_allocations(io, event);
		break;
	case EVENT_DEVICE:
		io_devices_describe(&io->devices, &event->device);
		break;
	case EVENT_DEVICE_COUNTS:
		io_devices_count_everyone(&io->devices, &event->device_counts);
		break;
	case EVENT_INTERFACE:
		io_interfaces_count(&io->interfaces, &event->interface);
		break;
		CASES_OF(TRACE)
		CASES_OF(TASK)
		CASES_OF(MEMORY)
		CASES_OF(USAGE)
		CASES_OF(PRESSURE)
		CASES_OF(CALLS)
		CASES_OF(SNAPSHOT)
		break;
	}
}

static struct io_totals totals_of(const struct io_usage *usage)
{
	return (struct io_totals){
		.block_read_bytes = usage->block_bytes[BLOCK_READ],
		.block_write_bytes = usage->block_bytes[BLOCK_WRITE],
		.block_requests = io_usage_requests(usage),
		.block_latency_sum_ns = usage->device_ns,
		.file_read_bytes = usage->read_bytes[DESCRIPTOR_DISK],
		.file_write_bytes = usage->write_bytes[DESCRIPTOR_DISK],
		.net_read_bytes = usage->read_bytes[DESCRIPTOR_NET],
		.net_write_bytes = usage->write_bytes[DESCRIPTOR_NET],
	};
}

struct io_totals io_model_process_totals(const struct io_model *io, uint64_t serial)
{
	const struct io_process *process = id_map_get(&io->tasks.by_serial, serial);

	return process ? totals_of(&process->row.usage) : (struct io_totals){ 0 };
}

struct io_totals io_model_totals(const struct io_model *io)
{
	return totals_of(&io->total);
}
