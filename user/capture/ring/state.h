/* The state of a capture. Each subject keeps its own behind a pointer. */
#pragma once

#include "base/id_map.h"
#include "capture/load/probes.h"
#include "capture/ring/backlog.h"
#include "capture/ring/names.h"
#include "capture/ring/ring.h"

struct capture;

typedef void record_decoder(struct capture *capture, const struct record *header);

/* Where the kernel's sums for a process stood, and what has been said of them. */
struct accounts {
	struct process_totals before;
	struct fault_counts faults_sent;
	bool faults_were_changing;
	bool borrows_space;                     /* from its parent, until it execs */
	uint64_t high_water_floor;              /* in pages; a mark up to this is old news */
	uint64_t departed_read, departed_write; /* by the calls of threads that have exited */
	uint64_t sent[COUNTERS];
};

/* The blocks of a process that were picked and are live. */
struct watched_heap {
	uint64_t image; /* see struct heap_key */
	struct id_map sizes, pages;
	size_t position; /* among the pages */
};

struct traced_process {
	uint32_t pid, parent_pid, kernel_tgid;
	uint32_t inner_pid;          /* 0 if it is in the tracer's pid namespace */
	struct known_cgroup *cgroup; /* NULL if unknown */
	uint64_t address_limit_bytes, title_hash;
	bool hidden;
	uint64_t start_time;
	uint64_t mm; /* the kernel's address for its address space */
	struct accounts accounts;
	struct watched_heap heap;
	uint64_t cleared_ns; /* when its pages were last marked as untouched; 0 for never */
};

struct capture {
	struct capture_options options;
	uint32_t page_shift;
	bool heap_takes_neighbours; /* procfs calls a VMA [heap] even if it only touches the heap */

	struct probes probes;
	struct ring ring;
	record_decoder *const *decoders; /* by enum record_type */
	struct backlog backlog;
	unsigned long position_at_wait;
	struct names names;
	struct losses *losses;
	uint32_t doubts;
	uint32_t known_counters; /* a bit for each that has had an event */
	uint64_t counters_sent[COUNTERS];
	uint64_t records_by_targets[RECORD_TYPES];
	struct cost_event cost_sent;
	int request_errno; /* of the first that failed */

	uint64_t start_ns; /* CLOCK_MONOTONIC */
	uint64_t now_ns;   /* since the start: the time of the latest event */

	struct id_map processes; /* pid to struct traced_process */
	size_t target_count;
	struct placements *placements;
	int cgroup; /* the directory of the one that is traced, or -1 */

	struct fault_events *fault_events;
	struct stacks *stacks;
	struct id_map sampled_stacks; /* tid to the id of the stack that its next record claims */

	uint64_t samples_since_recycling;

	struct devices *devices;
	struct interfaces *interfaces;
	struct id_map missed_io, allocations; /* the totals last sent */

	struct probing *probing; /* NULL without --probe and --heap */
	uint64_t census_due_ns, ended_heap_entries;
};

static inline struct traced_process *processes_find(const struct capture *capture, uint32_t pid)
{
	return id_map_get(&capture->processes, pid);
}

/* An event about whomever @record is about. Its payload is left for the caller to fill. */
static inline void event_from_record(struct event *event, enum event_type type,
				     const struct record *record)
{
	event->type = type;
	event->cpu = record->cpu;
	event->pid = record->pid;
	event->tid = record->tid;
	event->stack = 0;
	event->stack_weight = 0;
}
