/* Reports what the probes could not send, and fetches the totals that they kept in its place. */
#pragma once

#include "base/id_map.h"
#include "event/trace.h"

struct capture;

/* A zeroed one has seen no loss. */
struct losses {
	uint64_t sent[LOSS_KINDS][2]; /* by enum loss_cause */
	uint64_t misses[LOSS_KINDS];  /* runs that the kernel skipped, as last counted */
	uint64_t unsure_skips, skipped_ranges, collapses;
	struct id_map missed_io; /* the totals last sent, by a hash of their key */
	bool tasks_in_doubt;
};

/* Sends the losses that are new, and adds to the capture's doubts. Cheap if there are none. */
void losses_send(struct capture *capture);
/* Asks the kernel how often it skipped a probe, for the next losses_send(). */
void losses_count_misses(struct capture *capture);
/* Finds the forks, execs and exits that were lost, if any were. */
void losses_recover_tasks(struct capture *capture);
