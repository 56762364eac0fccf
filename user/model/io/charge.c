#include "model/io/charge.h"

#include "event/names.h"

/* A call, with what it was resolved to. A descriptor is NULL if the call had none. */
struct charge {
	const struct io_call_event *call;
	enum io_class class;
	struct io_descriptor *descriptor, *output;
	enum descriptor_kind kind, output_kind;
	uint64_t read_bytes, write_bytes;
};

static bool admits(const struct io_model *io, const struct event *event,
		   const struct io_process *process)
{
	if (process && process->hidden)
		return false;
	if (!io->filters_operations && !io->filter->comm)
		return true;

	struct io_operation operation = io_operation_of(event, process);

	return io_operation_admitted(&operation, io->filter);
}

static bool admits_task(const struct filter *filter, const struct event *event,
			const struct io_process *process)
{
	return !process->hidden &&
	       filter_admits_task(filter, event, process->comm ? process->comm : "");
}

static void keep_as_slow(struct io_model *io, struct io_slowest *slowest, const struct event *event,
			 const struct io_process *process)
{
	struct io_operation operation = io_operation_of(event, process);

	operation.number = io->slow_operations++;
	io_slowest_add(slowest, &operation);
}

/* A failure or a close does not show that an unknown number is open. */
static struct io_descriptor *resolve(struct io_model *io, struct io_process *process,
				     const struct charge *charge, int32_t fd)
{
	struct io_descriptor *descriptor = io_descriptor_find(process, fd);

	if (descriptor || fd < 0 || charge->call->error || charge->class == IO_CLASS_CLOSE)
		return descriptor;
	return io_descriptors_add_unknown(&io->descriptors, process, fd);
}

static struct charge resolve_call(struct io_model *io, struct io_process *process,
				  const struct io_call_event *call)
{
	struct charge charge = { .call = call, .class = io_call_class(call->call) };
	uint64_t bytes = call->error ? 0 : call->bytes;

	charge.descriptor = resolve(io, process, &charge, call->fd);
	charge.kind =
		charge.descriptor ? charge.descriptor->file->kind : io_call_usual_kind(call->call);
	charge.output_kind = charge.kind;
	if (charge.class == IO_CLASS_TRANSFER) {
		charge.output = resolve(io, process, &charge, call->output_fd);
		charge.output_kind = charge.output ? charge.output->file->kind : DESCRIPTOR_OTHER;
	}
	if (charge.class == IO_CLASS_READ || charge.class == IO_CLASS_TRANSFER)
		charge.read_bytes = bytes;
	if (charge.class == IO_CLASS_WRITE || charge.class == IO_CLASS_TRANSFER)
		charge.write_bytes = bytes;
	return charge;
}

static inline void count_whole(struct io_usage *usage, const struct charge *charge)
{
	io_usage_count_call(usage, charge->call, charge->class, charge->kind);
	usage->read_bytes[charge->kind] += charge->read_bytes;
	usage->write_bytes[charge->output_kind] += charge->write_bytes;
}

/* To a descriptor and its file, a transfer is a read or a write. */
static void count_side(struct io_descriptor *descriptor, struct charge side, enum io_class class)
{
	if (!descriptor)
		return;
	side.class = class;
	side.kind = side.output_kind = descriptor->file->kind;
	*(class == IO_CLASS_READ ? &side.write_bytes : &side.read_bytes) = 0;
	count_whole(&descriptor->row.usage, &side);
	count_whole(&descriptor->file->row.usage, &side);
}

static void count_call(struct io_model *io, struct io_thread *thread, const struct event *event)
{
	struct charge charge = resolve_call(io, thread->process, &event->io_call);
	struct io_slowest *slowest = &io->slowest_calls[charge.class];

	count_whole(&thread->row.usage, &charge);
	count_whole(&thread->process->row.usage, &charge);
	count_whole(&io->total, &charge);
	if (charge.class == IO_CLASS_TRANSFER) {
		count_side(charge.descriptor, charge, IO_CLASS_READ);
		count_side(charge.output, charge, IO_CLASS_WRITE);
	} else if (charge.descriptor) {
		count_whole(&charge.descriptor->row.usage, &charge);
		count_whole(&charge.descriptor->file->row.usage, &charge);
	}
	io_calls_count(&io->calls, charge.call, charge.kind);
	if (charge.call->latency_ns > slowest->threshold_ns)
		keep_as_slow(io, slowest, event, thread->process);
	if (charge.kind == DESCRIPTOR_DISK &&
	    charge.call->latency_ns > io->slowest_file_calls.threshold_ns)
		keep_as_slow(io, &io->slowest_file_calls, event, thread->process);
}

/* Linux frees the number early in close, so another thread can have reopened it meanwhile. */
static bool reopened_during(const struct io_descriptor *descriptor, const struct event *close)
{
	return descriptor->seen_opening &&
	       close->time_ns - descriptor->opened_ns < close->io_call.latency_ns;
}

void io_charge_call(struct io_model *io, const struct event *event)
{
	struct io_thread *thread = io_tasks_thread(&io->tasks, event->pid, event->tid);

	if (admits(io, event, thread->process))
		count_call(io, thread, event);
	if (event->io_call.call != IO_CALL_CLOSE)
		return;

	struct io_descriptor *descriptor = io_descriptor_find(thread->process, event->io_call.fd);

	if (descriptor && !reopened_during(descriptor, event))
		io_descriptor_close(descriptor, event->time_ns);
}

static void count_owned_block(struct io_model *io, struct io_thread *thread,
			      const struct event *event)
{
	const struct block_event *block = &event->block;
	struct io_file *file = NULL;

	if (*block->file) {
		file = io_files_named(&io->files, DESCRIPTOR_DISK, block->file);
		file->disk = block->disk;
		io_usage_count_block(&file->row.usage, block);
	}
	io_usage_count_block(&thread->row.usage, block);
	io_usage_count_block(&thread->process->row.usage, block);
	io_usage_count_block(&io->total, block);
	io_causes_count(&io->causes, event, thread->process, file);
	if (block->counts_request && block->device_ns > io->slowest_requests.threshold_ns)
		keep_as_slow(io, &io->slowest_requests, event, thread->process);
}

void io_charge_block(struct io_model *io, const struct event *event)
{
	struct io_thread *thread =
		event->pid ? io_tasks_thread(&io->tasks, event->pid, event->tid) : NULL;

	if (!admits(io, event, thread ? thread->process : NULL))
		return;
	io_devices_count_block(&io->devices, event);
	if (thread)
		count_owned_block(io, thread, event);
	else
		io_causes_count(&io->causes, event, NULL, NULL);
}

/* Sums cannot be filtered by anything but their process, so such a filter leaves them out. */
void io_charge_missed(struct io_model *io, const struct event *event)
{
	const struct missed_io_event *missed = &event->missed_io;

	if (!event->pid || io->filters_operations)
		return;

	struct io_thread *thread = io_tasks_thread(&io->tasks, event->pid, event->tid);

	if (!admits_task(io->filter, event, thread->process))
		return;
	io_usage_count_missed(&thread->row.usage, missed);
	io_usage_count_missed(&thread->process->row.usage, missed);
	io_usage_count_missed(&io->total, missed);
	io_usage_count_missed(&io->lost, missed);
	if (missed->disk)
		io_usage_count_missed(&io_devices_get(&io->devices, missed->disk)->own, missed);
}

void io_charge_allocations(struct io_model *io, const struct event *event)
{
	struct io_thread *thread = io_tasks_thread(&io->tasks, event->pid, event->tid);
	struct io_usage *usages[] = { &thread->row.usage, &thread->process->row.usage, &io->total };
	struct filter any_cpu = *io->filter;

	/* These are sums over time, and so over CPUs. */
	any_cpu.cpu_count = 0;
	if (!admits_task(&any_cpu, event, thread->process))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(usages); i++) {
		usages[i]->allocated_pages += event->allocations.allocated_pages;
		usages[i]->freed_pages += event->allocations.freed_pages;
	}
}

void io_charge_fault(struct io_model *io, const struct event *event, const char *file,
		     uint64_t bytes)
{
	if (!*file || !admits_task(io->filter, event, io_tasks_process(&io->tasks, event->pid)) ||
	    !filter_admits_file(io->filter, file))
		return;

	struct io_usage *usage = &io_files_named(&io->files, DESCRIPTOR_DISK, file)->row.usage;

	usage->faulted_bytes += bytes;
	usage->major_faults += (event->fault.flags & FAULT_MAJOR) != 0;
}
