/* The user's choice of which activity to count or list. State is always followed in full. */
#pragma once

#include "event/event.h"

/* What --kind selects in the events view; a set of these is a bit mask. */
enum activity_kind {
	ACTIVITY_TASK = 1 << 0,
	ACTIVITY_MAPPING = 1 << 1,
	ACTIVITY_FAULT = 1 << 2,
	ACTIVITY_PAGES = 1 << 3,
	ACTIVITY_FILE = 1 << 4,
	ACTIVITY_BLOCK = 1 << 5,
};

/* Inclusive. */
struct bounds {
	bool set;
	uint64_t low, high;
};

/* A zeroed filter lets everything through. */
struct filter {
	uint32_t kinds;
	const uint32_t *tids; /* any of them */
	uint32_t tid_count;
	const uint32_t *cpus;
	uint32_t cpu_count;
	const char *comm; /* a glob on the process's name */
	const char *file; /* a glob on the whole name or on its last component */
	struct bounds address, latency_ns, bytes;
};

static inline bool bounds_admit(const struct bounds *bounds, uint64_t value)
{
	return !bounds->set || (value >= bounds->low && value <= bounds->high);
}

/* Tests the thread, the CPU and @comm, the name of the event's process. */
bool filter_admits_task(const struct filter *filter, const struct event *event, const char *comm);
bool filter_admits_file(const struct filter *filter, const char *name);
