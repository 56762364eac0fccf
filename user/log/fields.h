/*
 * The fields of the larger records, in order. To extend the format, add fields at the end of a
 * record, and never as timings. They are inline so that record.c can compile them for each
 * direction.
 */
#pragma once

#include "log/coder.h"
#include "log/record.h"

/* What the layouts need beside the coder. */
struct surroundings {
	struct record_history *history;
	struct record_lane *lane;
	struct vma_info *vmas; /* where to put what is read; both NULL when writing */
	const char **frames;
};

static inline void code_start(struct coder *coder, struct start_event *start)
{
	CODE(text, start->version);
	CODE(text, start->kernel);
	CODE(text, start->architecture);
	CODE(value, start->page_size);
	CODE(value, start->cpus);
	CODE(value, start->monotonic_ns);
	CODE(value, start->realtime_ns);
	CODE(value, start->interval_ns);
	CODE(value, start->tick_ns);
	CODE(value, start->max_map_count);
	CODE(value, start->sources);
	CODE(value, start->stacks);
	CODE(value, start->stacks_per_second);
	CODE(flag, start->residency_unknown);
	CODE(flag, start->continued);
}

static inline uint64_t code_count(struct coder *coder, uint64_t count, uint64_t limit)
{
	count = code_value(coder, count);
	if (count <= limit)
		return count;
	coder->fields_in.failed = true;
	return 0;
}

static inline void code_stack(struct coder *coder, struct stack_event *stack, const char **storage)
{
	CODE(step, stack->id);
	CODE(flag, stack->truncated);
	CODE(count, stack->depth, STACK_MAX_DEPTH);
	if (storage)
		stack->frames = storage;
	for (uint32_t i = 0; i < stack->depth; i++) {
		const char *frame = code_text(coder, storage ? "" : stack->frames[i]);

		if (storage)
			storage[i] = frame;
		coder->previous--; /* all the frames count as one field */
	}
	coder->previous++;
}

static inline void code_process(struct coder *coder, struct process_event *process)
{
	CODE(value, process->origin);
	CODE(value, process->parent_pid);
	CODE(value, process->shares_space_with);
	CODE(flag, process->hidden);
	CODE(text, process->comm);
}

static inline void code_cgroup(struct coder *coder, struct cgroup_event *cgroup)
{
	CODE(text, cgroup->path);
	CODE(address, cgroup->charge_bytes);
	CODE(address, cgroup->limit_bytes);
	CODE(address, cgroup->anonymous_bytes);
	CODE(address, cgroup->cache_bytes);
	CODE(address, cgroup->shared_bytes);
	CODE(flag, cgroup->holds_tracer);
}

static inline void code_creator(struct coder *coder, struct creator_event *creator)
{
	CODE(address, creator->start);
	CODE(address, creator->end);
	CODE(value, creator->maker);
	CODE(value, creator->call);
	CODE(step, creator->made_ns);
	CODE(address, creator->length);
	CODE(flag, creator->reserved);
	CODE(flag, creator->thread_stack);
	CODE(flag, creator->estimated);
}

static inline void code_map_call(struct coder *coder, struct map_call_event *call,
				 struct record_lane *lane)
{
	CODE(value, call->call);
	CODE(timing, call->latency_ns);
	CODE(address, call->address);
	CODE(address, call->length);
	CODE(value, call->protection);
	CODE(value, call->flags);
	CODE(step, call->instruction);
	CODE(value, call->error);
	CODE(address, call->new_address);
	CODE(address, call->new_length);
	CODE(value, call->minor_faults);
	CODE(value, call->major_faults);
	lane->landmark_start = call->address;
	lane->landmark_end = call->address + call->length;
}

/* A call leaves boundaries at the ends of its range. */
static inline uint64_t likely_end(const struct record_lane *lane, uint64_t start, uint64_t limit)
{
	uint64_t end = start < lane->landmark_start ? lane->landmark_start : lane->landmark_end;

	return start < end && end < limit ? end : start;
}

static inline void code_vmas(struct coder *coder, struct vmas_event *event,
			     const struct surroundings *in)
{
	CODE(value, event->cause);
	CODE(count, event->count, VMAS_EVENT_MAX);
	CODE(address_near, event->start, in->lane->landmark_start);
	CODE(address_near, event->end, in->lane->landmark_end);
	if (in->vmas)
		event->vmas = memset(in->vmas, 0, event->count * sizeof(*in->vmas));

	uint64_t *after_the_list = coder->previous;

	for (uint32_t i = 0; i < event->count; i++) {
		struct vma_info *vma = (struct vma_info *)&event->vmas[i];

		coder->previous = in->history->previous_vmas[i % RECORD_VMA_POSITIONS];
		CODE(page_distance, vma->start, i ? vma[-1].end : event->start);
		CODE(page_distance, vma->end,
		     i + 1 == event->count ? event->end
					   : likely_end(in->lane, vma->start, event->end));
		CODE(value, vma->flags);
		CODE(address, vma->offset);
		CODE(value, vma->device);
		CODE(value, vma->inode);
		CODE(text, vma->name);
	}
	coder->previous = after_the_list;
}

static inline void code_bitmap(struct coder *coder, uint64_t words[WINDOW_WORDS])
{
	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		CODE(against, words[i], i ? words[i - 1] : 0);
}

static inline void code_pages(struct coder *coder, struct pages_event *pages,
			      const struct record_lane *lane)
{
	CODE(value, pages->cause);
	CODE(value, pages->state);
	CODE(value, pages->entry_shift);
	CODE(address_near, pages->start, lane->landmark_start);
	CODE(address_near, pages->end, lane->landmark_end);
	if (pages->state != PAGES_LISTED)
		return;
	code_bitmap(coder, pages->resident);
	code_bitmap(coder, pages->swapped);
}

static inline void code_fault(struct coder *coder, struct fault_event *fault,
			      struct record_lane *lane)
{
	CODE(address, fault->address);
	CODE(timing, fault->latency_ns);
	CODE(value, fault->flags);
	CODE(value, fault->entry_shift);
	lane->landmark_start = lane->landmark_end = fault->address;
}

static inline void code_resident_size(struct coder *coder, struct resident_size_event *size)
{
	CODE(address, size->start);
	CODE(address, size->end);
	CODE(value, size->resident_bytes);
	CODE(value, size->huge_bytes);
	CODE(value, size->swapped_bytes);
}

static inline void code_descriptor(struct coder *coder, struct descriptor_event *descriptor)
{
	CODE(step, descriptor->fd);
	CODE(value, descriptor->kind);
	CODE(flag, descriptor->opened);
	CODE(flag, descriptor->generic);
	CODE(value, descriptor->identity);
	CODE(text, descriptor->name);
}

static inline void code_io_call(struct coder *coder, struct io_call_event *call)
{
	CODE(value, call->call);
	CODE(timing, call->latency_ns);
	CODE(step, call->fd);
	CODE(value, call->bytes);
	CODE(value, call->error);
	CODE(step, call->output_fd);
}

static inline void code_block(struct coder *coder, struct block_event *block)
{
	CODE(value, block->operation);
	CODE(value, block->reason);
	CODE(value, block->disk);
	CODE(value, block->partition);
	CODE(value, block->error);
	CODE(flag, block->counts_request);
	CODE(step, block->sector);
	CODE(value, block->bytes);
	CODE(timing, block->queue_ns);
	CODE(timing, block->device_ns);
	CODE(text, block->file);
}

static inline void code_missed_io(struct coder *coder, struct missed_io_event *missed)
{
	CODE(value, missed->disk);
	CODE(value, missed->kind);
	CODE(flag, missed->write);
	CODE(value, missed->count);
	CODE(value, missed->bytes);
}

static inline void code_device(struct coder *coder, struct device_event *device)
{
	CODE(value, device->device);
	CODE(value, device->disk);
	CODE(text, device->name);
	CODE(text, device->alias);
	CODE(text, device->mount);
	CODE(text, device->lower);
	CODE(value, device->read_ahead_kb);
}

static inline void code_device_counts(struct coder *coder, struct device_counts_event *counts)
{
	CODE(value, counts->device);
	CODE(value, counts->read_requests);
	CODE(value, counts->write_requests);
	CODE(value, counts->read_bytes);
	CODE(value, counts->write_bytes);
}

static inline void code_interface(struct coder *coder, struct interface_event *interface)
{
	CODE(text, interface->name);
	CODE(value, interface->received_packets);
	CODE(value, interface->received_bytes);
	CODE(value, interface->sent_packets);
	CODE(value, interface->sent_bytes);
}
