/* The user's choices about call profiles. Zeroed, they are the defaults. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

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

void call_options_clear(struct call_options *options);

bool pattern_matches(const char *pattern, const char *name);
bool patterns_match(const struct patterns *list, const char *name);
