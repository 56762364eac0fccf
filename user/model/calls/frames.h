/*
 * The arithmetic of one stack: what a call's end adds to its caller, the tree and the statistics.
 */
#pragma once

#include "model/calls/state.h"

static inline struct call_frame *frames_top(const struct call_stack *stack)
{
	return stack->frames.count ? &stack->frames.items[stack->frames.count - 1] : NULL;
}

/* Opens a call of @function at the time of @event. */
struct call_frame *frames_push(struct call_model *calls, struct call_stack *stack,
			       struct function *function, const struct event *event);
/* Ends the innermost call. @duration_ns matters only if it is timed or estimated. */
void frames_pop(struct call_model *calls, struct call_stack *stack, enum call_outcome outcome,
		uint64_t duration_ns, uint64_t now_ns);

/* Forgets the calls that have ended. */
void frames_reset_activity(struct call_model *calls, struct call_stack *stack);
