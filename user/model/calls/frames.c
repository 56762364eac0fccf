#include "model/calls/frames.h"

#include "model/calls/records.h"
#include "model/process/process.h"

/* The call that the frame at @depth is a part of: itself, unless it has been folded. */
static uint32_t unfolded(const struct call_frame *frames, uint32_t depth)
{
	while (frames[depth].folded)
		depth = frames[depth].folded_into;
	return depth;
}

/* Folds the new frame into an open call of its function, with every frame on the way. */
static void fold_recursion(struct call_stack *stack)
{
	struct call_frame *frames = stack->frames.items;
	uint32_t top = stack->frames.count - 1;
	uint32_t outer = top;

	do {
		if (!outer || frames[outer].preempts)
			return;
		outer = unfolded(frames, outer - 1);
	} while (frames[outer].function != frames[top].function);
	for (uint32_t depth = top; depth != outer; depth = unfolded(frames, depth - 1)) {
		frames[depth].folded = true;
		frames[depth].folded_into = outer;
		record_of(stack, &frames[depth])->outcome = CALL_UNCOUNTED;
	}
}

/* One interrupt may pass through several of the default roots, as through a stub and a handler. */
static bool preempts(const struct call_model *calls, const struct function *function,
		     const struct call_frame *caller)
{
	bool by_default = !calls->options->calls.preemption_roots.names.count;

	return function->preempts && !(by_default && caller && caller->preempts);
}

struct call_frame *frames_push(struct call_model *calls, struct call_stack *stack,
			       struct function *function, const struct event *event)
{
	const struct call_frame *caller = frames_top(stack);
	const struct call_frame frame = { .function = function,
					  .entry_ns = event->time_ns,
					  .busy_until_ns = event->time_ns,
					  .record = stack->records.count,
					  .capacity = call_model_capacity(calls, event->cpu),
					  .preempts = preempts(calls, function, caller),
					  .admitted = call_model_admits(calls, event) };
	const struct call_record record = {
		.function = function,
		.outcome = frame.admitted ? CALL_OPEN : CALL_UNCOUNTED,
		.cpu = event->cpu,
		.caller = caller && !frame.preempts ? caller->record : NO_CALLER,
	};

	ARRAY_PUSH(&stack->records, record);
	ARRAY_PUSH(&stack->frames, frame);
	fold_recursion(stack);
	return frames_top(stack);
}

void frames_reset_activity(struct call_model *calls, struct call_stack *stack)
{
	records_drop_ended(stack);
	ARRAY_FOR_EACH(frame, &stack->frames) {
		call_tree_drop(&calls->tree, &frame->branches);
		frame->pruned_ns = 0;
	}
}

static void fold_into_caller(struct call_model *calls, struct call_stack *stack,
			     struct call_frame *frame, struct call_frame *caller)
{
	const struct call_record *inner = record_of(stack, frame);
	struct call_record *outer = record_of(stack, caller);

	caller->children_ns = saturating_add(caller->children_ns, frame->children_ns);
	caller->children_cum_ns = saturating_add(caller->children_cum_ns, frame->children_cum_ns);
	caller->pruned_ns = saturating_add(caller->pruned_ns, frame->pruned_ns);
	call_tree_merge(&calls->tree, &caller->branches, &frame->branches);
	outer->own_tags = tags_union(calls->tags, outer->own_tags, inner->own_tags);
	outer->tags_below = tags_union(calls->tags, outer->tags_below, inner->tags_below);
	outer->folded = MIN((uint64_t)outer->folded + inner->folded + 1, UINT32_MAX);
}

static struct call_sums sums_of(const struct call_record *record, const struct call_frame *frame)
{
	bool timed = record->outcome == CALL_TIMED || record->outcome == CALL_ESTIMATED;

	return (struct call_sums){
		.count = timed || record->outcome == CALL_UNTIMED,
		.timed = timed,
		.invalid = record->outcome == CALL_INVALID,
		.self_ns = saturating_add(timed ? record->self_ns : 0, frame->pruned_ns),
	};
}

/* @caller is NULL for a root of any kind. */
static void add_to_tree(struct call_model *calls, const struct call_record *record,
			const struct call_frame *frame, struct call_frame *caller)
{
	const struct call_node node = { .function = frame->function,
					.own_tags = record->own_tags,
					.tags_below = record->tags_below,
					.preempts = frame->preempts,
					.sums = sums_of(record, frame),
					.children = frame->branches };

	if (!caller) {
		call_tree_add(&calls->tree, &calls->tree.roots, &node);
	} else if (calls->tree.nodes < CALL_TREE_MAX_NODES || node.children.count) {
		call_tree_add(&calls->tree, &caller->branches, &node);
	} else {
		caller->pruned_ns = saturating_add(caller->pruned_ns, node.sums.self_ns);
		calls->caveats.pruned++;
	}
}

/* Of a call without a duration, only its children's time is known; the rest stays with @caller. */
static void finish_call(struct call_model *calls, struct call_stack *stack,
			const struct call_frame *frame, enum call_outcome outcome,
			uint64_t duration_ns)
{
	struct call_record *record = record_of(stack, frame);
	struct call_frame *caller = frames_top(stack);
	bool timed = outcome == CALL_TIMED || outcome == CALL_ESTIMATED;
	uint64_t span_ns = timed ? duration_ns : frame->children_ns;
	bool admitted = frame->admitted &&
			(!timed || bounds_admit(&calls->options->filter.latency_ns, duration_ns));

	record->outcome = admitted ? outcome : CALL_UNCOUNTED;
	record->self_ns = call_model_scale(calls, saturating_subtract(span_ns, frame->children_ns),
					   frame->capacity);
	record->cum_ns = saturating_add(record->self_ns, frame->children_cum_ns);
	add_to_tree(calls, record, frame, frame->preempts ? NULL : caller);
	if (caller)
		caller->children_ns = saturating_add(caller->children_ns, span_ns);
	if (!caller || frame->preempts)
		return;

	struct call_record *above = record_of(stack, caller);

	caller->children_cum_ns = saturating_add(caller->children_cum_ns, record->cum_ns);
	above->tags_below =
		tags_union(calls->tags, above->tags_below,
			   tags_union(calls->tags, record->own_tags, record->tags_below));
}

void frames_pop(struct call_model *calls, struct call_stack *stack, enum call_outcome outcome,
		uint64_t duration_ns, uint64_t now_ns)
{
	struct call_frame frame = stack->frames.items[--stack->frames.count];
	struct call_frame *caller = frames_top(stack);

	if (caller && frame.folded)
		fold_into_caller(calls, stack, &frame, caller);
	else
		finish_call(calls, stack, &frame, outcome, duration_ns);
	if (caller)
		caller->busy_until_ns = now_ns;
	if (!caller || stack->records.count >= 2 * stack->frames.count + calls->records_held)
		records_count_ended(calls, stack);
}
