/*
 * Checks events against the rules that event/ states, on which the model relies. The reader passes
 * on, and the writer writes, only those that keep to them.
 */
#pragma once

#include "event/event.h"

/* Zeroed, it awaits the start event. */
struct rules {
	uint64_t page_size;
	uint64_t time_ns;
	bool residency_unknown;
	bool ended;
};

/* The verdict on an event whose type or constants this version does not have. */
extern const char rules_unknown_constant[];

/* Returns NULL and moves on, or says what is wrong with @event and stays as it was. */
const char *rules_check(struct rules *rules, const struct event *event);
