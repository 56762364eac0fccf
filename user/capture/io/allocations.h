/* Fetches the kernel's counts of pages allocated and freed by each thread. */
#pragma once

#include "capture/ring/state.h"

/* These send what is new. The thread or process is ending, so its counts are then dropped. */
void allocations_finish_thread(struct capture *capture, uint32_t tid);
void allocations_finish_process(struct capture *capture, uint32_t pid);

void allocations_send_all(struct capture *capture);
