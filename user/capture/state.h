/* The parts of a capture, shared by the files of this directory. */
#pragma once

#include "base/id_map.h"
#include "capture/capture.h"
#include "capture/io/devices.h"
#include "capture/io/interfaces.h"
#include "capture/load/probes.h"
#include "capture/memory/fault_events.h"
#include "capture/ring/backlog.h"
#include "capture/ring/losses.h"
#include "capture/ring/names.h"
#include "capture/ring/ring.h"
#include "capture/task/placement.h"

struct capture {
	struct capture_options options;
	uint32_t page_shift;
	bool heap_takes_neighbours; /* procfs calls a VMA [heap] even if it only touches the heap */

	struct probes probes;
	struct ring ring;
	struct backlog backlog;
	unsigned long position_at_wait;
	struct fault_events fault_events;
	struct probing *probing; /* NULL without --probe */

	uint64_t start_ns; /* CLOCK_MONOTONIC */
	uint64_t now_ns;   /* since the start: the time of the latest event */

	struct id_map processes; /* pid to struct traced_process */
	size_t target_count;
	struct placements placements;
	int cgroup; /* the directory of the one that is traced, or -1 */
	struct names names;
	struct stacks *stacks;
	struct id_map
		sampled_stacks; /* tid to the id of the stack that its next record will claim */
	struct losses losses;
	uint32_t doubts;

	struct devices devices;
	struct interfaces interfaces;
	struct id_map allocations; /* tid to the totals last sent */
};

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

/* Sends the events of the records in the ring, and nothing else. */
void capture_drain_ring(struct capture *capture);
