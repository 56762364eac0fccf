/*
 * What all targets together have done to their memory since counting started, and which code did.
 */
#pragma once

#include "model/memory/operations.h"
#include "model/memory/stalls.h"
#include "model/stack/origin.h"

/* The values of the tallies below. */
enum {
	FAULTED_COUNT,
	FAULTED_BYTES,
	FAULTED_IN_KERNEL
};
enum {
	RELEASED_BYTES,
	RELEASED_REFAULTS,
	RELEASED_CALLS
};
enum {
	REFAULTED_PAGES
};
enum {
	RESHAPED_ADDED,
	RESHAPED_SPLITS,
	RESHAPED_REMOVED
};
enum {
	FAILED_COUNT,
	FAILED_BYTES
};

enum {
	WAITED_NS,
	WAITED_COUNT
};

/* What the map showed when a call failed. */
enum failure_hint {
	HINT_NONE,
	HINT_MAP_COUNT, /* the process was at vm.max_map_count */
	HINT_HOLE,      /* part of the range was not mapped */
};

struct failure {
	enum map_call call : 8;
	enum failure_hint hint : 8;
	uint32_t error : 16;
};

union failure_group {
	struct failure failure;
	uint32_t group;
};

#define WAIT_GROUP(pid, cause) ((pid) * WAIT_CAUSES + (cause))
#define WAIT_GROUP_PID(group) ((group) / WAIT_CAUSES)
#define WAIT_GROUP_CAUSE(group) ((enum wait_cause)((group) % WAIT_CAUSES))

#define ACTIVITY_TALLIES 6

struct activity {
	uint64_t operations[ORIGINS][OPERATIONS], all_operations[OPERATIONS];
	union {
		struct {
			struct tally faulted;   /* grouped by enum fault_kind */
			struct tally released;  /* by agent */
			struct tally refaulted; /* by the stack that had released the pages */
			struct tally reshaped;  /* changes in the number of VMAs, by agent */
			struct tally failed;    /* by union failure_group */
			struct tally waited;    /* for memory, by WAIT_GROUP() */
		};
		struct tally tallies[ACTIVITY_TALLIES];
	};
	struct stalls stalls;
	uint64_t seen_faults; /* in events, whatever the filter */
	uint64_t faulting_threads;
	uint64_t counters[COUNTERS];
	uint64_t heap_calls_at_mark; /* when the interval began */
	uint64_t high_water_bytes;   /* the kernel's highest mark for one process */
};

void activity_clear(struct activity *activity);

static inline void activity_count(struct activity *activity, enum origin origin,
				  enum operation operation, uint64_t count)
{
	activity->operations[origin][operation] += count;
	activity->all_operations[operation] += count;
}
