#include "model/calls/stacks.h"

#include "model/calls/frames.h"
#include "model/calls/leaves.h"
#include "model/calls/records.h"
#include "model/process/process.h"

static uint64_t key_of(const struct event *event, uint64_t context)
{
	if (context)
		return hash_combine(hash_u64(context), event->pid);
	return (uint64_t)event->pid << 32 | event->tid;
}

static void leave_thread(struct call_model *calls, const struct call_stack *stack)
{
	if (id_map_get(&calls->stacks_by_thread, stack->tid) == stack)
		id_map_remove(&calls->stacks_by_thread, stack->tid);
}

static void run_on_thread(struct call_model *calls, struct call_stack *stack, uint32_t tid)
{
	if (stack->tid != tid)
		leave_thread(calls, stack);
	stack->tid = tid;
	id_map_put(&calls->stacks_by_thread, tid, stack);
}

static struct call_stack *open_stack(struct call_model *calls, const struct event *event,
				     uint64_t key)
{
	struct call_stack *stack = calls->spare ? calls->spare : NEW(struct call_stack);

	calls->spare = NULL;
	stack->key = key;
	stack->pid = event->pid;
	id_map_put(&calls->stacks, key, stack);
	return stack;
}

static void free_stack(void *item)
{
	struct call_stack *stack = item;

	if (!stack)
		return;
	ARRAY_FREE(&stack->frames);
	ARRAY_FREE(&stack->records);
	ARRAY_FREE(&stack->spans);
	free(stack);
}

static void close_if_empty(struct call_model *calls, struct call_stack *stack)
{
	if (stack->frames.count)
		return;
	leave_thread(calls, stack);
	id_map_remove(&calls->stacks, stack->key);
	stack->spans.count = 0;
	free_stack(calls->spare);
	calls->spare = stack;
}

static void unwind_to(struct call_model *calls, struct call_stack *stack, size_t depth,
		      uint64_t now_ns)
{
	if (stack->frames.count > depth)
		stack->skipped = 0;
	while (stack->frames.count > depth)
		frames_pop(calls, stack, CALL_INVALID, 0, now_ns);
}

/* Ends the calls that cannot be open any more when something happens at @place. */
static void unwind_below(struct call_model *calls, struct call_stack *stack,
			 const struct call_place *place, uint64_t now_ns)
{
	size_t depth = place->after_loss ? 0 : stack->frames.count;

	while (depth && stack->frames.items[depth - 1].stack_pointer < place->stack_pointer)
		depth--;
	unwind_to(calls, stack, depth, now_ns);
}

static bool is_at(const struct call_frame *frame, const struct call_place *place)
{
	return frame && frame->stack_pointer == place->stack_pointer;
}

static bool is_tail_call(const struct call_frame *top, const struct function *function,
			 const struct function_entry_event *entry)
{
	return is_at(top, &entry->place) && entry->place.stack_pointer && entry->return_address &&
	       top->return_address == entry->return_address && top->function != function;
}

void call_stacks_enter(struct call_model *calls, const struct event *event)
{
	const struct function_entry_event *entry = &event->function_entry;
	struct function *function = function_table_find(&calls->functions, entry->function);
	uint64_t key = key_of(event, entry->place.context);
	struct call_stack *stack = id_map_get(&calls->stacks, key);

	if (!function)
		return;
	if (!stack)
		stack = open_stack(calls, event, key);
	run_on_thread(calls, stack, event->tid);
	unwind_below(calls, stack, &entry->place, event->time_ns);

	bool tail_call = is_tail_call(frames_top(stack), function, entry);

	while (!tail_call && entry->place.stack_pointer && is_at(frames_top(stack), &entry->place))
		unwind_to(calls, stack, stack->frames.count - 1, event->time_ns);
	if (stack->frames.count >= CALL_MAX_DEPTH) {
		stack->skipped += !tail_call;
		calls->caveats.too_deep++;
		return;
	}

	struct call_frame *frame = frames_push(calls, stack, function, event);

	frame->stack_pointer = entry->place.stack_pointer;
	frame->return_address = entry->return_address;
	frame->tail_call = tail_call;
}

/* Among the innermost frames at @place: its depth plus one, or 0. NULL is any function. */
static size_t find_entry(const struct call_stack *stack, const struct call_place *place,
			 const struct function *function)
{
	for (size_t depth = stack->frames.count;
	     depth && is_at(&stack->frames.items[depth - 1], place); depth--)
		if (!function || stack->frames.items[depth - 1].function == function)
			return depth;
	return 0;
}

/* Ends the innermost call, and those whose tail call it was. */
static void return_from(struct call_model *calls, struct call_stack *stack,
			const struct event *event, enum call_outcome outcome)
{
	const struct function_exit_event *exit = &event->function_exit;

	for (bool more = true; more;) {
		const struct call_frame *frame = frames_top(stack);
		uint64_t duration_ns =
			exit->timing == TIMING_GIVEN
				? exit->duration_ns
				: saturating_subtract(event->time_ns, frame->entry_ns);

		more = frame->tail_call;
		if (frame->function->kind == FUNCTION_KERNEL && exit->timing == TIMING_BY_EVENTS)
			call_leaves_note_kernel_time(stack, event->time_ns, duration_ns);
		frames_pop(calls, stack, outcome, duration_ns, event->time_ns);
	}
}

/*
 * Coroutines take turns on one thread, each on a stack of its own, and a call on a higher stack
 * looks as if it had unwound the others. Their exits prove it wrong, and bring their durations
 * along.
 */
static bool can_resume(const struct call_model *calls, const struct function_exit_event *exit)
{
	return exit->timing == TIMING_BY_EVENTS && exit->duration_ns && !exit->place.after_loss &&
	       function_table_find(&calls->functions, exit->function);
}

static void resume(struct call_model *calls, struct call_stack *stack, const struct event *event)
{
	const struct function_exit_event *exit = &event->function_exit;
	struct call_frame *frame = frames_push(
		calls, stack, function_table_find(&calls->functions, exit->function), event);

	record_of(stack, frame)->resumed = true;
	frames_pop(calls, stack, CALL_TIMED, exit->duration_ns, event->time_ns);
}

static void match_exit(struct call_model *calls, struct call_stack *stack,
		       const struct event *event)
{
	const struct function_exit_event *exit = &event->function_exit;
	const struct call_place *place = &exit->place;
	size_t entry =
		find_entry(stack, place, function_table_find(&calls->functions, exit->function));

	if (stack->skipped && (!place->stack_pointer || !is_at(frames_top(stack), place))) {
		stack->skipped--;
		return;
	}
	if (entry && !place->stack_pointer)
		unwind_to(calls, stack, entry, event->time_ns);
	stack->skipped = 0;
	if (entry)
		return_from(calls, stack, event,
			    exit->timing == TIMING_UNKNOWN ? CALL_UNTIMED : CALL_TIMED);
	else if (place->stack_pointer && is_at(frames_top(stack), place))
		return_from(calls, stack, event, CALL_INVALID);
	else if (can_resume(calls, exit) && stack->frames.count < CALL_MAX_DEPTH)
		resume(calls, stack, event);
	else
		calls->caveats.stray_exits++;
}

void call_stacks_exit(struct call_model *calls, const struct event *event)
{
	const struct call_place *place = &event->function_exit.place;
	struct call_stack *stack = id_map_get(&calls->stacks, key_of(event, place->context));

	if (!stack && can_resume(calls, &event->function_exit))
		stack = open_stack(calls, event, key_of(event, place->context));
	if (!stack) {
		calls->caveats.stray_exits++;
		return;
	}
	run_on_thread(calls, stack, event->tid);
	unwind_below(calls, stack, place, event->time_ns);
	match_exit(calls, stack, event);
	close_if_empty(calls, stack);
}

void call_stacks_tag(struct call_model *calls, const struct event *event)
{
	const struct call_stack *stack =
		id_map_get(&calls->stacks, key_of(event, event->tag.context));

	if (!stack)
		return;

	struct call_record *record = record_of(stack, frames_top(stack));

	record->own_tags =
		tags_add(calls->tags, record->own_tags, event->tag.key, event->tag.value);
}

static void abandon_stack(struct call_model *calls, struct call_stack *stack, uint64_t now_ns)
{
	unwind_to(calls, stack, 0, now_ns);
	close_if_empty(calls, stack);
}

void call_stacks_abandon(struct call_model *calls, const struct event *event)
{
	ARRAY(void *) ended = { 0 };
	size_t position = 0;
	struct call_stack *stack;

	if (event->type == EVENT_THREAD_EXIT) {
		stack = id_map_get(&calls->stacks, key_of(event, 0));
		if (stack)
			abandon_stack(calls, stack, event->time_ns);
		return;
	}
	while (calls->stacks.count && (stack = id_map_next(&calls->stacks, &position)))
		if (event->type == EVENT_END || stack->pid == event->pid)
			ARRAY_PUSH(&ended, stack);
	ARRAY_FOR_EACH(each, &ended)
		abandon_stack(calls, *each, event->time_ns);
	ARRAY_FREE(&ended);
}

void call_stacks_deinit(struct call_model *calls)
{
	call_stacks_abandon(calls, &(struct event){ .type = EVENT_END });
	id_map_clear(&calls->stacks, NULL);
	id_map_clear(&calls->stacks_by_thread, NULL);
	free_stack(calls->spare);
}
