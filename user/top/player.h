/*
 * Steps through a recording for top. A model cannot be wound back, so a step back reads the
 * recording again from its start.
 */
#pragma once

#include "top/top.h"

/* The moment to show first; the end, if it is zeroed. */
struct opening {
	bool at_time, monotonic;
	uint64_t ns;
	bool at_peak;
	enum peak peak;
};

struct player_options {
	/* Sends the events from the start, until @sink wants no more. */
	int (*read)(void *context, const struct event_sink *sink, struct error *error);
	void *context;
	struct model_options model;
	uint64_t interval_ns; /* 0 for the recorded one */
	struct opening opening;
};

/* Returns when the user quits. */
int player_run(const struct player_options *options, struct top *top, struct error *error);
