/* Events about a shortage of memory: who waited for it, and what fills a cgroup. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Logs hold these numbers: add to the end. */
enum wait_cause {
	WAIT_DIRECT_RECLAIM,
	WAIT_CGROUP_RECLAIM,
	WAIT_MEMORY_HIGH, /* put to sleep for being above that limit */
	WAIT_COMPACTION,
	WAIT_SWAP_IN,
	WAIT_REFAULT, /* reading again a page that was in use when reclaim took it */
	WAIT_DIRTY_THROTTLING,
	WAIT_CAUSES,
};

/* A thread has waited for memory. A sleep is told as it begins, with the length that was set. */
struct wait_event {
	enum wait_cause cause;
	uint64_t duration_ns;
};
#define WAIT_CODING CHOICE(cause, WAIT_CAUSES - 1) FIELD(value, duration_ns)

/* The kernel's sums over the life of a cgroup. It follows a CGROUP event for the same path. */
struct cgroup_pressure_event {
	const char *path;
	bool has_times;
	uint64_t some_ns; /* for which at least one of its threads waited for memory */
	uint64_t throttles, limit_hits, oom_kills, refaults;
};
#define CGROUP_PRESSURE_CODING \
	FIELD(text, path) FIELD(flag, has_times) FIELD(step, some_ns) FIELD(step, throttles) \
	FIELD(step, limit_hits) FIELD(step, oom_kills) FIELD(step, refaults)

/* A file that is in memory, and within reach of a cgroup's targets. A new list starts at rank 0. */
struct cgroup_file_event {
	const char *path, *name;
	uint32_t rank;
	bool is_shared_memory; /* or else it is cached */
	uint64_t bytes;
};
#define CGROUP_FILE_CODING \
	FIELD(text, path) FIELD(text, name) FIELD(value, rank) FIELD(flag, is_shared_memory) \
	FIELD(address, bytes)

#define CGROUP_FILES_MAX 16

/* The OOM killer has chosen the event's process. The sizes are from a moment later. */
struct oom_event {
	uint32_t asker_pid; /* whose request for memory set it off; 0 if it cannot be seen */
	const char *asker_comm;
	const char *cgroup; /* whose limit was hit; "" if it was not a cgroup's */
	uint64_t limit_bytes, cache_bytes, shared_bytes, kernel_bytes;
};
#define OOM_CODING \
	FIELD(value, asker_pid) FIELD(text, asker_comm) FIELD(text, cgroup) \
	FIELD(address, limit_bytes) FIELD(address, cache_bytes) FIELD(address, shared_bytes) \
	FIELD(address, kernel_bytes)

#define PRESSURE_EVENTS(EVENT, BARE) \
	EVENT(65, WAIT, wait_event, wait) \
	EVENT(66, CGROUP_PRESSURE, cgroup_pressure_event, cgroup_pressure) \
	EVENT(67, CGROUP_FILE, cgroup_file_event, cgroup_file) \
	EVENT(68, OOM, oom_event, oom)
