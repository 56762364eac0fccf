/* How long faults and mapping calls kept their threads waiting, and the worst of them. */
#pragma once

#include "base/histogram.h"
#include "model/process/process.h"

#define DEFAULT_WORST_STALLS 10

struct stall {
	uint64_t latency_ns, time_ns;
	uint64_t number; /* of its event, which breaks ties */
	uint64_t address, length;
	uint32_t pid, tid, stack;
	const char *what; /* a constant: the kind of fault, or the call */
	const char *comm, *name;
};

struct worst_stalls {
	size_t limit;
	uint64_t threshold_ns;      /* what a stall must exceed to be worth adding */
	ARRAY(struct stall) stalls; /* up to twice the limit, in no order */
};

struct stalls {
	struct histogram faults[FAULT_KINDS], calls[MAP_CALLS];
	struct worst_stalls worst_faults, worst_calls;
};

/* Forgets all, and keeps the limits. */
void stalls_clear(struct stalls *stalls);

/* Copies the stall's comm and name. */
void worst_stalls_add(struct worst_stalls *worst, const struct stall *stall);
/* Compares two stalls for qsort(). */
int stall_longest_first(const void *left, const void *right);
