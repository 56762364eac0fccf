/*
 * Takes a snapshot from procfs, as events. It stops no process and loads nothing into the kernel.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "event/event.h"

struct scan_options {
	bool all; /* every process but vmbpf itself, in place of these: */
	const uint32_t *pids;
	size_t pid_count;
	bool cmdlines;
	bool held_files; /* which only the tree needs */
	bool ranges;     /* sections and symbols */
	uint64_t least_symbol_bytes;
	uint64_t time_ns; /* of every event */
};

/*
 * Sends the events from EVENT_SNAPSHOT to EVENT_SNAPSHOT_END, whatever @sink answers. It fails,
 * perhaps after it has sent them, only if some processes are unreadable and none was read.
 */
int snapshot_scan(const struct scan_options *options, const struct event_sink *sink,
		  struct error *error);
