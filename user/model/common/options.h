/* The user's choices about what the model keeps. Zeroed, they are the defaults. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "event/filter.h"

/* Each is a name or a glob. */
struct patterns {
	ARRAY(char *) names;
};

/* A call must have one of the values under the key. */
struct tag_condition {
	char *key;
	struct patterns values;
};

struct tag_conditions {
	ARRAY(struct tag_condition) all;
};

struct cpu_capacity {
	uint32_t cpu, capacity;
};

struct capacity_choice {
	bool off;
	ARRAY(struct cpu_capacity) given; /* these overrule the trace's own */
};

struct call_options {
	struct patterns functions;        /* none for all */
	struct patterns preemption_roots; /* none for the interrupt entries */
	struct tag_conditions tags;
	struct capacity_choice capacity;
	bool per_cpu;
	const char *reference; /* the function to compare the others with, or NULL */
};

struct model_options {
	bool count_all;       /* count libraries and guards in the page statistics too */
	struct filter filter; /* what it points to must outlive the model */
	uint32_t slowest;     /* how many of the slowest operations to keep; 0 for the default */
	struct call_options calls; /* what it points to must outlive the model */
};

enum peak {
	PEAK_VM,
	PEAK_VMAS,
	PEAK_RSS,
	PEAKS,
};

void call_options_clear(struct call_options *options);

bool pattern_matches(const char *pattern, const char *name);
bool patterns_match(const struct patterns *list, const char *name);
