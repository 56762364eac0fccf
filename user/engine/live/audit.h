/*
 * Keeps the mirror true where events cannot: reclaim and truncation tell nobody which pages they
 * took, a rename does not touch the address space, and events can be lost.
 */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "capture/capture.h"
#include "model/mirror.h"

struct auditor {
	struct capture *capture;
	const struct model *mirror;
	bool mirrors;              /* without address spaces, only fault totals are fetched */
	struct id_map processes;   /* pid to struct audited_process */
	ARRAY(uint32_t) newcomers; /* found running, with their state yet to be read */
	uint64_t newcomers_read;
	uint32_t doubts;       /* not yet passed on to the processes */
	uint32_t last_counted; /* the pid whose fault last came with a count of its pages */
	uint64_t next_recovery_ns;
};

void auditor_clear(struct auditor *auditor);

/* Sees each event before the model. Returns false for a finding that would change nothing. */
bool auditor_admits(struct auditor *auditor, const struct event *event);
void auditor_take_counts(struct auditor *auditor, const struct kernel_counts *counts);

void auditor_read_initial_state(struct auditor *auditor, uint32_t pid);
/* Does the same for each process that has been found in the scope since the last call. */
void auditor_read_newcomers(struct auditor *auditor);
/* After a drain: reads again what a loss has put in doubt, unless that was done a moment ago. */
void auditor_recover(struct auditor *auditor);
/* At a tick: checks every process. If @last, it spares no cost. */
void auditor_check(struct auditor *auditor, bool last);
