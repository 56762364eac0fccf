/*
 * Only a sample of the events has stacks. A sample stands for its thread's next events of the same
 * kind. To let it stand for those before it would hand the tail of each burst to whatever code
 * runs after the pause.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define SAMPLE_LIFETIME_MS 1000

struct stack_sample {
	uint32_t stack; /* 0 for none */
	bool borrowed;  /* from an earlier event, so it is an estimate */
};

/* A thread's latest sample of one kind. */
struct recent_sample {
	uint32_t stack, time_ms;
};

/* @stack is the event's own, or 0. */
static inline struct stack_sample sample_for(struct recent_sample *recent, uint32_t stack,
					     uint64_t time_ns)
{
	uint32_t time_ms = time_ns / NS_PER_MS;

	if (stack)
		*recent = (struct recent_sample){ stack, time_ms };
	if (!recent->stack || time_ms - recent->time_ms > SAMPLE_LIFETIME_MS)
		return (struct stack_sample){ 0 };
	return (struct stack_sample){ recent->stack, !stack };
}
