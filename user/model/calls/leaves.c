#include "model/calls/leaves.h"

#include "base/cleanup.h"
#include "event/names.h"
#include "model/calls/frames.h"
#include "model/process/process.h"

#define MOST_SPANS 1024

/* Removes the spans that ended after @start_ns, and returns their time. */
static uint64_t take_spans_since(struct call_stack *stack, uint64_t start_ns)
{
	uint64_t sum_ns = 0;

	while (stack->spans.count && stack->spans.items[stack->spans.count - 1].end_ns > start_ns)
		sum_ns = saturating_add(sum_ns,
					stack->spans.items[--stack->spans.count].duration_ns);
	return sum_ns;
}

/* Joins the older half in pairs, so that the recent past stays exact. */
static void thin_spans(struct call_stack *stack)
{
	struct kernel_span *spans = stack->spans.items;
	size_t kept = 0;

	for (size_t i = 0; i < stack->spans.count; i++) {
		if (i % 2 && i < MOST_SPANS / 2)
			spans[kept - 1] =
				(struct kernel_span){ spans[i].end_ns,
						      saturating_add(spans[kept - 1].duration_ns,
								     spans[i].duration_ns) };
		else
			spans[kept++] = spans[i];
	}
	stack->spans.count = kept;
}

void call_leaves_note_kernel_time(struct call_stack *stack, uint64_t end_ns, uint64_t duration_ns)
{
	take_spans_since(stack, saturating_subtract(end_ns, duration_ns));
	if (stack->spans.count == MOST_SPANS)
		thin_spans(stack);
	ARRAY_PUSH(&stack->spans, (struct kernel_span){ end_ns, duration_ns });
}

static struct function *leaf_function(struct call_model *calls, struct function **known,
				      const char *name, enum function_kind kind)
{
	if (!*known) {
		AUTO_FREE char *bracketed = xasprintf("[%s]", name);

		*known = function_table_intern(&calls->functions, bracketed, "", kind,
					       &calls->options->calls);
	}
	return *known;
}

/* Returns the time that the leaf took, with what ran within it. */
static uint64_t add_leaf(struct call_model *calls, struct call_stack *stack,
			 const struct event *event, struct function *function,
			 enum call_outcome outcome, uint64_t latency_ns)
{
	uint64_t open_ns = saturating_subtract(event->time_ns, frames_top(stack)->entry_ns);
	uint64_t span_ns = MIN(latency_ns, open_ns);
	uint64_t within_ns = take_spans_since(stack, event->time_ns - span_ns);

	frames_push(calls, stack, function, event);
	frames_pop(calls, stack, outcome, saturating_subtract(span_ns, within_ns), event->time_ns);
	return span_ns;
}

static void add_fault(struct call_model *calls, struct call_stack *stack, const struct event *event)
{
	bool major = event->fault.flags & FAULT_MAJOR;
	const struct fault_timing *timing = &calls->fault_timings[major];
	struct function *function =
		leaf_function(calls, &calls->fault_functions[major],
			      major ? "major fault" : "page fault", FUNCTION_FAULT);
	uint64_t latency_ns = event->fault.latency_ns;
	enum call_outcome outcome = latency_ns ? CALL_TIMED : CALL_UNTIMED;

	/* A guess must fit into the time since the previous child. */
	if (!latency_ns && timing->count) {
		outcome = CALL_ESTIMATED;
		latency_ns =
			MIN(timing->sum_ns / timing->count,
			    saturating_subtract(event->time_ns, frames_top(stack)->busy_until_ns));
	}
	latency_ns = add_leaf(calls, stack, event, function, outcome, latency_ns);
	if (event->fault.flags & FAULT_IN_KERNEL)
		call_leaves_note_kernel_time(stack, event->time_ns, latency_ns);
}

static void add_system_call(struct call_model *calls, struct call_stack *stack,
			    const struct event *event, struct function **known, const char *name,
			    uint64_t latency_ns)
{
	add_leaf(calls, stack, event, leaf_function(calls, known, name, FUNCTION_SYSTEM_CALL),
		 latency_ns ? CALL_TIMED : CALL_UNTIMED, latency_ns);
	stack->spans.count = 0;
}

void call_leaves_apply(struct call_model *calls, const struct event *event)
{
	struct call_stack *stack = id_map_get(&calls->stacks_by_thread, event->tid);

	if (event->type == EVENT_FAULT && event->fault.latency_ns) {
		struct fault_timing *timing =
			&calls->fault_timings[!!(event->fault.flags & FAULT_MAJOR)];

		timing->count++;
		timing->sum_ns = saturating_add(timing->sum_ns, event->fault.latency_ns);
	}
	if (!stack || stack->pid != event->pid)
		return;
	if (event->type == EVENT_FAULT)
		add_fault(calls, stack, event);
	else if (event->type == EVENT_MAP_CALL)
		add_system_call(calls, stack, event, &calls->map_functions[event->map_call.call],
				map_call_name(event->map_call.call), event->map_call.latency_ns);
	else
		add_system_call(calls, stack, event, &calls->io_functions[event->io_call.call],
				io_call_name(event->io_call.call), event->io_call.latency_ns);
}
