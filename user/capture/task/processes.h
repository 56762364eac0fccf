/* The processes being followed, and the events of their lives. */
#pragma once

#include "capture/ring/state.h"

void decode_process(struct capture *capture, const struct record *header);
void decode_exec(struct capture *capture, const struct record *header);
void decode_exit(struct capture *capture, const struct record *header);
void decode_thread(struct capture *capture, const struct record *header);
void decode_thread_exit(struct capture *capture, const struct record *header);
void decode_counts(struct capture *capture, const struct record *header);

/* Sends the events for all that has happened until now, and for what was lost meanwhile. */
void processes_catch_up(struct capture *capture);
/* Ends a process that has gone, if its exit was never seen. */
void processes_check_alive(struct capture *capture, uint32_t pid);
