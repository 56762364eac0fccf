/* Reports what the probes could not send. */
#pragma once

#include "event/trace.h"

struct capture;

/* A zeroed one has seen no loss. */
struct losses {
	uint64_t sent[LOSS_KINDS][2]; /* by enum loss_cause */
	uint64_t misses[LOSS_KINDS];  /* runs that the kernel skipped, as last counted */
	uint64_t unsure_skips, skipped_ranges, collapses;
	bool tasks_in_doubt;
};

/* Sends the losses that are new, and adds to the capture's doubts. Returns whether I/O was lost. */
bool losses_send(struct capture *capture);
/* Asks the kernel how often it skipped a probe, for the next losses_send(). */
void losses_count_misses(struct capture *capture, uint64_t of_calls, uint64_t of_faults);
