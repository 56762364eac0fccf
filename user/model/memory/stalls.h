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

#define RECENT_TIMES 256

/* The latest measured latencies of one kind of fault. */
struct recent_times {
	uint64_t measured, lent;
	uint64_t latencies_ns[RECENT_TIMES];
};

struct stalls {
	struct histogram faults[FAULT_KINDS], calls[MAP_CALLS];
	struct recent_times recent[FAULT_KINDS];
	struct worst_stalls worst_faults, worst_calls;
};

/* Forgets all, and keeps the limits. */
void stalls_clear(struct stalls *stalls);

/*
 * Enters a fault's latency, and returns it. In a flood most are not @measured; each of those takes
 * one of the latest that were, but no more than the time @since its thread's previous fault. That
 * weights every measurement by the faults around it. Returns 0 if none has been measured.
 */
uint64_t stalls_time_fault(struct stalls *stalls, enum fault_kind kind, uint64_t measured_ns,
			   uint64_t since_ns);

/* Copies the stall's comm and name. */
void worst_stalls_add(struct worst_stalls *worst, const struct stall *stall);
/* Compares two stalls for qsort(). */
int stall_longest_first(const void *left, const void *right);
