/*
 * What a comparison needs of one log, snapshot or profile. It outlives the model that it came from.
 */
#pragma once

#include "base/distribution.h"
#include "base/id_map.h"
#include "diff/metric.h"
#include "view/views.h"

/* The ways to split a metric. The parts of one kind add up to it, as far as they are known. */
enum part_kind {
	PART_STACK,
	PART_MAPPING,
	PART_PROCESS,
	PART_FILE,
	PART_FUNCTION,
	PART_NODE,
	PART_KINDS,
};

/* Its key in a map is a hash of names alone, and so is the same in another run. */
struct part {
	uint64_t key;
	uint64_t value;
	/* These are of the largest of the rows that it sums. */
	uint64_t largest;
	char *name;
	size_t stack; /* one more than its row in the run's stacks; 0 if it has none there */
};

/* The durations of one function, or of one kind of operation. */
struct timing {
	uint64_t key;
	char *name;
	uint64_t count;
	struct figure self_ns, total_ns;
	struct distribution durations;
};

/* The columns of a run's stacks. */
enum kept_list {
	KEPT_FRAMES,
	KEPT_FILES,
	KEPT_LINES,
	KEPT_LANGUAGES,
	KEPT_SHOWN,
	KEPT_LISTS,
};

/* A zeroed run is empty. */
struct run {
	const char *name;
	uint64_t duration_ns, lost_events;
	bool cut_off, damaged; /* either way, a part of it is missing */
	bool peak_is_lower_bound;
	bool exited;          /* its first target did, and so: */
	uint32_t exit_status; /* as wait() gives it */
	uint64_t huge_vmas;   /* those that could hold a 2 MiB entry */
	struct figure figures[METRICS];
	struct id_map parts[METRICS][PART_KINDS];
	struct distribution distributions[METRICS]; /* of the mean latencies */
	struct id_map latencies, functions;         /* of struct timing */
	struct report stacks;                       /* one table, with those of the larger parts */
};

void run_clear(struct run *run);

/* NULL if there is none. */
const struct timing *run_find_function(const struct run *run, const char *name);
/* An empty list if the part has no stack, or is too small for that to have been kept. */
struct cell run_stack_of(const struct run *run, const struct part *part, enum kept_list list);
/* "finished", "was cut off" and so on. */
struct unit_text run_ending(const struct run *run);
/* Whether it did all its work, as far as can be told from it and the @other. */
bool run_is_complete(const struct run *run, const struct run *other);
const char *part_kind_name(enum part_kind kind);
/* Ignores the suffixes that a compiler gives its copies of a function, such as ".isra.0". */
uint64_t hash_function_name(const char *name, size_t length);
