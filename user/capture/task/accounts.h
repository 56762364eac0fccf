/* The kernel's own sums for the targets, which the events are held against. */
#pragma once

#include "capture/ring/state.h"

void accounts_open(struct traced_process *process, const struct process_record *record);
void accounts_note_exec(struct traced_process *process, uint64_t past_high_water);
/* Sends what has changed. */
void accounts_send(struct capture *capture, struct traced_process *process,
		   const struct process_totals *totals);
/* The same for the sums of the whole trace. */
void accounts_poll(struct capture *capture);
