#include "model/memory/readback.h"

#include "model/memory/paging.h"

#define TREND_WINDOW_NS (10 * NS_PER_SECOND)

static enum origin origin_of(const struct change *change)
{
	const struct latest_call *call = change_call(change);

	if (call)
		return call->origin;
	return change->cause == CAUSE_AUDIT || change->cause == CAUSE_CALL ? ORIGIN_UNKNOWN
									   : ORIGIN_KERNEL;
}

void readback_count(const struct change *change, enum operation operation, uint64_t count)
{
	if (count)
		activity_count(&change->books->activity, origin_of(change), operation, count);
}

static struct space *parent_space(const struct change *change)
{
	const struct process *parent =
		process_table_find(&change->books->processes, change->process->parent_pid);

	return parent && parent->space && parent->space != change->space && parent->space->owner
		       ? parent->space
		       : NULL;
}

static unsigned agent_of(const struct change *change)
{
	const struct latest_call *call = change_call(change);

	if (call)
		return call->event.call;
	if (change->cause == CAUSE_EXEC)
		return AGENT_EXEC;
	return change->cause == CAUSE_FAULT ? AGENT_STACK_GROWTH : AGENT_UNSEEN;
}

/* Names the creator of a range that has just appeared, unless its call has done so already. */
static void name_creator(const struct change *change, uint64_t start, uint64_t end)
{
	const struct latest_call *call = change_call(change);
	struct range_tree *creators = &change->space->creators;
	struct creation creation = { .time_ns = change->event->time_ns, .agent = agent_of(change) };

	if (start >= end || change->cause == CAUSE_INITIAL)
		return;
	/* A call during the attach can bring an older mapping to light, by merging with it. */
	if (change->cause == CAUSE_CALL && start >= change->space->read_up_to)
		return;
	if (change->cause == CAUSE_FORK) {
		if (parent_space(change))
			creators_copy(creators, start, &parent_space(change)->creators, start, end);
		return;
	}
	/* A borrowed stack could blame code that gives its mappings back for one that stays. */
	if (call && call_reaches(&call->event, start, end))
		creation.stack = call->sample.borrowed ? 0 : call->sample.stack;
	else if (call)
		creation.agent = AGENT_UNSEEN;
	else if (change->cause == CAUSE_FAULT)
		creation.stack = change_stack(change);
	creators_fill(creators, start, end, &creation);
}

static void unmap(const struct change *change, uint64_t start, uint64_t end)
{
	const struct latest_call *call = change_call(change);

	if (start >= end)
		return;
	if (space_first_vma(change->space, start, end)) {
		/* The heap keeps its history as it shrinks; other ranges take theirs with them. */
		if (!call || call->event.call != MAP_CALL_BRK)
			space_forget_counters(change->space, start, end);
		paging_discard(change, start, end);
	}
	space_unmap(change->space, start, end);
}

/* Finds the parts of @info that are new: holes until now, or the place of something else. */
static void prepare_for(const struct change *change, const struct vma_info *info)
{
	uint64_t at = info->start;

	for (const struct vma *old; (old = space_first_vma(change->space, at, info->end));) {
		uint64_t start = MAX(old->range.start, at);
		uint64_t end = MIN(old->range.end, info->end);
		bool replaced = !vma_same_backing(old, info);

		name_creator(change, at, start);
		if (replaced && (old->flags ^ info->flags) & VMA_HUGETLB)
			paging_discard(change, start, end);
		if (replaced && change->cause == CAUSE_AUDIT) {
			unmap(change, start, end);
			name_creator(change, start, end);
		}
		at = end;
	}
	name_creator(change, at, info->end);
}

static void map(const struct change *change, const struct vma_info *info)
{
	struct vma *vma = space_vma_at(change->space, info->start);

	if (!vma || !vma_matches(vma, info)) {
		prepare_for(change, info);
		vma = space_map(change->space, info);
	}
	if (change->cause == CAUSE_FORK && info->flags & VMA_PAGES_INHERITED &&
	    parent_space(change))
		paging_inherit(change, vma, parent_space(change));
}

static bool is_first_state(enum change_cause cause)
{
	return cause == CAUSE_INITIAL || cause == CAUSE_FORK || cause == CAUSE_EXEC;
}

static void follow_count(const struct change *change, uint64_t before, uint32_t splits)
{
	struct space *space = change->space;
	const struct latest_call *call = change_call(change);
	uint64_t now_ns = change->event->time_ns;
	uint64_t after = space->vmas.count;
	uint64_t added = saturating_subtract(after, before);

	space->peak_vmas = MAX(space->peak_vmas, after);
	if (is_first_state(change->cause)) {
		space->trend[0] = space->trend[1] = (struct vma_count_mark){ now_ns, after };
		return;
	}
	if (now_ns - space->trend[1].time_ns >= TREND_WINDOW_NS) {
		space->trend[0] = space->trend[1];
		space->trend[1] = (struct vma_count_mark){ now_ns, after };
	}
	if (after != before)
		tally_add(&change->books->activity.reshaped, agent_of(change),
			  call ? call->sample : (struct stack_sample){ 0 },
			  &(struct tally_values){
				  { [RESHAPED_ADDED] = added,
				    [RESHAPED_SPLITS] = MIN(splits, added),
				    [RESHAPED_REMOVED] = saturating_subtract(before, after) } });
}

void readback_apply(const struct change *change)
{
	struct space *space = change->space;
	struct vma_info vmas[VMAS_EVENT_MAX];
	struct vmas_event event =
		vmas_normalize(&change->event->vmas, UINT64_C(1) << space->pages.page_shift, vmas);
	struct map_difference difference = map_compare(space, &event, change_call(change));
	uint64_t before = space->vmas.count;
	uint64_t at = event.start;

	if (change->cause != CAUSE_INITIAL)
		for (enum operation operation = 0; operation < OPERATIONS; operation++)
			readback_count(change, operation, difference.operations[operation]);
	for (uint32_t i = 0; i < event.count; at = vmas[i++].end) {
		unmap(change, at, vmas[i].start);
		map(change, &vmas[i]);
	}
	unmap(change, at, event.end);
	follow_count(change, before, difference.splits);
	if (is_first_state(change->cause) || change->cause == CAUSE_AUDIT)
		space->read_up_to = MAX(space->read_up_to, event.end);
}
