#include "model/stack_use.h"

#include "model/parts.h"

#define KEPT_ROWS 2048 /* of each tally */

static void mark_samples(const struct recent_sample *samples, size_t count,
			 struct stack_set *needed)
{
	for (size_t i = 0; i < count; i++)
		stack_set_add(needed, samples[i].stack);
}

static void mark_process(const struct process *process, struct stack_set *needed)
{
	ID_MAP_FOR_EACH(const struct thread, thread, &process->threads) {
		mark_samples(thread->fault_samples, FAULT_KINDS, needed);
		mark_samples(thread->call_samples, MAP_CALLS, needed);
		mark_samples(thread->failure_samples, MAP_CALLS, needed);
		mark_samples(thread->wait_samples, WAIT_CAUSES, needed);
	}
	if (!process->space)
		return;
	for (const struct creator *creator =
		     range_tree_first(&process->space->creators, 0, ADDRESS_LIMIT);
	     creator; creator = range_tree_next(&creator->range, ADDRESS_LIMIT))
		stack_set_add(needed, creator->creation.stack);
	if (process->space->heap)
		heap_mark_stacks(process->space->heap, needed);
	if (process->space->heat)
		ARRAY_FOR_EACH(owner, &process->space->heat->owners)
			stack_set_add(needed, owner->stack);
}

void stack_use_mark(const struct model *model, struct stack_set *needed)
{
	const struct activity *activity = model_activity(model);
	const struct holdings *holdings = &model_processes(model)->commons.holdings;

	for (const struct process *process = model_processes(model)->targets; process;
	     process = process->next)
		mark_process(process, needed);
	HOLDINGS_FOR_EACH(row, holdings)
		if (holding_at_peak(holdings, row).resident_bytes)
			stack_set_add(needed, row->stack);
	for (size_t i = 0; i < ACTIVITY_TALLIES; i++)
		tally_mark_heaviest(&activity->tallies[i], KEPT_ROWS, needed);
	ARRAY_FOR_EACH(stall, &activity->stalls.worst_faults.stalls)
		stack_set_add(needed, stall->stack);
	ARRAY_FOR_EACH(stall, &activity->stalls.worst_calls.stalls)
		stack_set_add(needed, stall->stack);
}

/* A replay with other options than its trace had may need what that did not. */
static void drop_from_stalls(struct worst_stalls *worst, const struct stack_set *dropped)
{
	ARRAY_FOR_EACH(stall, &worst->stalls)
		stall->stack = stack_set_has(dropped, stall->stack) ? 0 : stall->stack;
}

static void drop_from_rows(checkpoint_stacks *rows, const struct stack_set *dropped)
{
	ARRAY_FOR_EACH(row, rows)
		row->stack = stack_set_has(dropped, row->stack) ? 0 : row->stack;
}

static void drop_everywhere(struct books *books, const struct stack_set *dropped)
{
	struct activity *activity = &books->activity;

	for (size_t i = 0; i < ACTIVITY_TALLIES; i++)
		tally_drop_stacks(&activity->tallies[i], dropped,
				  &activity->tallies[i] == &activity->refaulted);
	drop_from_stalls(&activity->stalls.worst_faults, dropped);
	drop_from_stalls(&activity->stalls.worst_calls, dropped);
	ID_MAP_FOR_EACH(struct holding, row, &books->processes.commons.holdings.rows)
		if (!row->now.mapped_bytes && stack_set_has(dropped, row->stack))
			row->stack = 0;
	for (const struct process *process = books->processes.targets; process;
	     process = process->next) {
		if (process->space)
			releases_drop_stacks(&process->space->releases, dropped);
		if (process->space && process->space->heap)
			heap_drop_stacks(process->space->heap, dropped);
	}
	for (uint32_t id = 1; id <= STACK_MAX_ID; id++)
		if (stack_set_has(dropped, id))
			stack_table_drop(&books->stacks, id);
}

void stack_use_drop(struct model *model, const struct stacks_dropped_event *event)
{
	struct stack_set *dropping = &model->books.stacks.dropping;

	dropping->words[event->word % ARRAY_SIZE(dropping->words)] = event->mask;
	if (!event->last)
		return;
	dropping->words[0] &= ~UINT64_C(1);
	drop_everywhere(&model->books, dropping);
	ARRAY_FOR_EACH(moment, &model->moments.kept) {
		drop_from_rows(&moment->checkpoint.held, dropping);
		drop_from_rows(&moment->checkpoint.faulted, dropping);
	}
	*dropping = (struct stack_set){ 0 };
}
