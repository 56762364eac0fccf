/*
 * Holds the mirror against the kernel's own counts of resident pages. Reclaim tells nobody which
 * pages it takes, so until a check finds that out, the mirror lists pages that are overdue.
 */
#pragma once

#include "model/memory/books.h"
#include "model/timeline/series.h"

/* How far the kernel's counts can be off, as each CPU keeps a part of them to itself. */
uint64_t counters_slack_bytes(const struct trace_info *trace);

/* After each change of @space that @thread made: @counted_bytes came with its fault, or is 0. */
void counters_follow(struct books *books, struct series *series, struct space *space,
		     uint64_t counted_bytes);
/* A check has found that @bytes were gone. */
void counters_settle(struct books *books, struct space *space, uint64_t bytes);
void counters_apply_check(struct space *space, int64_t unexplained_bytes);
void counters_apply_high_water(struct books *books, struct series *series, struct process *process,
			       const struct high_water_event *mark);
