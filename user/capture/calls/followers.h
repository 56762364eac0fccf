/* Follows the targets through fork, exec and the loading of libraries, to place probes in time. */
#pragma once

#include "capture/calls/state.h"

/* Its state, which is made if need be. */
struct probed_process *followers_get(struct probing *probing, uint32_t pid);

void followers_note_change(struct capture *capture, const struct code_record *record);
void followers_note_call(struct capture *capture, const struct function_record *record);
/* Places what is missing. Returns how many files got the probes of --probe, or -1. */
int followers_place(struct capture *capture, struct probed_process *process, struct error *error);
void followers_keep_up(struct capture *capture);
/* Takes the probes off every allocator, for good. */
void followers_leave_heaps(struct capture *capture);

/* Lets every held process go on, and holds no more. */
void followers_stop_holding(struct capture *capture);
void followers_clear(struct probing *probing);
