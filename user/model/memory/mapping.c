#include "model/memory/mapping.h"

#include <errno.h>

#include "event/names.h"
#include "model/memory/advice.h"
#include "model/memory/map/booking.h"
#include "model/memory/paging.h"
#include "model/memory/readback.h"

/* The kernel refuses an mremap this many VMAs short of the limit, as it may have to split. */
#define MAP_COUNT_MARGIN 4

struct extent {
	uint64_t start, end;
};

/* Whole pages below ADDRESS_LIMIT. */
static struct extent extent_of(const struct space *space, uint64_t address, uint64_t length)
{
	uint64_t page_size = UINT64_C(1) << space->pages.page_shift;
	uint64_t start = align_down(MIN(address, ADDRESS_LIMIT), page_size);

	return (struct extent){ start,
				align_up(start + MIN(length, ADDRESS_LIMIT - start), page_size) };
}

static struct creation creation_by(const struct change *change, uint64_t length)
{
	return (struct creation){ .time_ns = change->event->time_ns,
				  .length = length,
				  .stack = change_stack(change),
				  .agent = change->event->map_call.call };
}

static void set_creator(struct space *space, struct extent extent, const struct creation *creation)
{
	booking_count_all(space, extent.start, extent.end, -1);
	creators_set(&space->creators, extent.start, extent.end, creation);
	booking_count_all(space, extent.start, extent.end, 1);
}

/*
 * Forgets what was in a range that a call has mapped anew. Returns how many VMAs were wholly in it.
 */
static uint64_t vacate(const struct change *change, struct extent extent)
{
	uint64_t replaced = 0;

	SPACE_FOR_EACH_VMA_IN(old, change->space, extent.start, extent.end)
		replaced += old->range.start >= extent.start && old->range.end <= extent.end;
	space_forget_counters(change->space, extent.start, extent.end);
	paging_discard(change, extent.start, extent.end);
	return replaced;
}

static void follow_mmap(const struct change *change, struct extent extent)
{
	const struct map_call_event *call = &change->event->map_call;
	struct creation creation = creation_by(change, extent.end - extent.start);
	bool is_mmap = call->call == MAP_CALL_MMAP;

	if (space_first_vma(change->space, extent.start, extent.end)) {
		uint64_t replaced = vacate(change, extent);

		/* The read-back may look just like the old map, so this cannot wait for it. */
		if (is_mmap && call->flags & MAP_FIXED) {
			readback_count(change, OPERATION_FREE, replaced);
			readback_count(change, OPERATION_ALLOC, 1);
			change->thread->call.operation_counted = true;
		}
	}
	creation.reserved = is_mmap && call->protection == PROT_NONE;
	creation.thread_stack = is_mmap && call->flags & MAP_STACK;
	set_creator(change->space, extent, &creation);
}

/* A mapping that changes size is still one mapping, and still its creator's. */
static void resize_creation(const struct change *change, struct extent new, uint64_t old_length)
{
	struct range_tree *creators = &change->space->creators;
	uint64_t kept = MIN(old_length, new.end - new.start);
	const struct creation *known = kept ? creators_at(creators, new.start + kept - 1) : NULL;
	struct creation creation = known ? *known : creation_by(change, 0);
	bool whole =
		known && known->length == old_length && known == creators_at(creators, new.start);

	creation.length = whole ? new.end - new.start : 0;
	set_creator(change->space, (struct extent){ whole ? new.start : new.start + kept, new.end },
		    &creation);
}

static void follow_mremap(const struct change *change, struct extent old)
{
	const struct map_call_event *call = &change->event->map_call;
	struct space *space = change->space;
	struct extent new = extent_of(space, call->new_address, call->new_length);
	uint64_t kept = MIN(old.end - old.start, new.end - new.start);

	if (kept && (new.start >= old.end || new.end <= old.start)) {
		readback_count(change, OPERATION_FREE, vacate(change, new));
		readback_count(change, OPERATION_RELOCATION, 1);
		change->thread->call.operation_counted = true;
		space_unmap(space, new.start, new.end);
		space_move(space, old.start, old.start + kept, new.start,
			   call->flags & MREMAP_DONTUNMAP);
	}
	resize_creation(change, new, old.end - old.start);
}

static void follow_mprotect(const struct change *change, struct extent extent)
{
	const struct creation *below = creators_at(&change->space->creators, extent.start - 1);
	struct creation creation = creation_by(change, 0);

	/* An arena grows by a page at a time, far more often than stacks are sampled. */
	if (!creation.stack && below && below->agent == MAP_CALL_MPROTECT && below->stack) {
		creation.stack = below->stack;
		creation.estimated = true;
	}
	SPACE_FOR_EACH_VMA_IN(vma, change->space, extent.start, extent.end) {
		uint64_t start = MAX(extent.start, vma->range.start);
		uint64_t end = MIN(extent.end, vma->range.end);

		if (vma->category != CATEGORY_GUARD || vma->flags & VMA_FILE)
			continue;
		booking_count(change->space, vma, start, end, -1);
		creators_commit(&change->space->creators, start, end, &creation);
		booking_count(change->space, vma, start, end, 1);
	}
}

static void follow_success(const struct change *change, struct extent extent)
{
	const struct map_call_event *call = &change->event->map_call;
	struct creation growth = creation_by(change, 0);

	if (call->call == MAP_CALL_MMAP || call->call == MAP_CALL_SHMAT)
		follow_mmap(change, extent);
	else if (call->call == MAP_CALL_MREMAP)
		follow_mremap(change, extent);
	else if (call->call == MAP_CALL_MPROTECT && call->protection & PROT_WRITE)
		follow_mprotect(change, extent);
	else if (call->call == MAP_CALL_BRK && call->new_length)
		set_creator(change->space, extent, &growth);
	else if (call_advises(call, MADV_FREE))
		paging_free_lazily(change, extent.start, extent.end);
}

static enum failure_hint hint_for(const struct change *change, struct extent extent)
{
	const struct map_call_event *call = &change->event->map_call;
	uint64_t limit = change->books->trace.start.max_map_count;
	uint64_t covered = extent.start;

	/* madvise reports a failed split as EAGAIN. */
	if (limit && change->space->vmas.count + MAP_COUNT_MARGIN >= limit &&
	    (call->error == ENOMEM || call->error == EAGAIN))
		return HINT_MAP_COUNT;
	if (call->call == MAP_CALL_MMAP || call->call == MAP_CALL_SHMAT ||
	    call->call == MAP_CALL_BRK || (call->error != ENOMEM && call->error != EFAULT))
		return HINT_NONE;
	SPACE_FOR_EACH_VMA_IN(vma, change->space, extent.start, extent.end)
		covered = vma->range.start <= covered ? vma->range.end : covered;
	return covered < extent.end ? HINT_HOLE : HINT_NONE;
}

static void list_call(const struct change *change, struct extent extent)
{
	const struct map_call_event *call = &change->event->map_call;
	struct activity *activity = &change->books->activity;
	const struct vma *vma = space_vma_at(change->space, call->address);
	const char *name = vma ? vma->name : "";

	if (!change_is_listed(change, call->address, call->length, name))
		return;
	if (call->error) {
		union failure_group failure = { { call->call, hint_for(change, extent),
						  MIN(call->error, UINT16_MAX) } };

		tally_add(&activity->failed, failure.group, change->thread->call.sample,
			  &(struct tally_values){
				  { [FAILED_COUNT] = 1, [FAILED_BYTES] = call->length } });
	}
	if (!call->latency_ns)
		return;
	histogram_add(&activity->stalls.calls[call->call], call->latency_ns);
	change_note_stall(change, &activity->stalls.worst_calls,
			  (struct stall){ .latency_ns = call->latency_ns,
					  .address = call->address,
					  .length = call->length,
					  .what = map_call_name(call->call),
					  .name = name });
}

/* A sampled stack stands for the thread's calls of that kind until the next one. */
static enum origin origin_of(const struct change *change)
{
	const struct map_call_event *call = &change->event->map_call;
	const struct known_stack *stack = stack_table_find(
		&change->books->stacks, change->thread->call_samples[call->call].stack);

	if (stack)
		return stack->origin;

	const struct vma *code =
		space_first_vma(change->space, call->instruction, call->instruction + 1);

	return code ? origin_of_module(code->name) : ORIGIN_UNKNOWN;
}

void mapping_apply_call(const struct change *change)
{
	const struct map_call_event *call = &change->event->map_call;
	struct extent extent = extent_of(change->space, call->address, call->length);
	struct thread *thread = change->thread;
	struct recent_sample *recent = call->error ? thread->failure_samples : thread->call_samples;
	struct stack_sample sample = change_sample(change, &recent[call->call]);

	thread->call = (struct latest_call){
		.known = true, .event = *call, .origin = origin_of(change), .sample = sample
	};
	change->process->faults_ever.minor += call->minor_faults;
	change->process->faults_ever.major += call->major_faults;
	change->books->activity.seen_faults += (uint64_t)call->minor_faults + call->major_faults;
	list_call(change, extent);
	if (!call->error)
		follow_success(change, extent);
}

void mapping_restore_creator(const struct change *change)
{
	struct creator_event creator = change->event->creator;
	struct extent extent = extent_of(change->space, creator.start,
					 saturating_subtract(creator.end, creator.start));

	creator.start = extent.start;
	creator.end = extent.end;
	booking_count_all(change->space, extent.start, extent.end, -1);
	creators_restore(&change->space->creators, &creator, change_stack(change));
	booking_count_all(change->space, extent.start, extent.end, 1);
}
