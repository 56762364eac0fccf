/* --heap: the blocks that the probes have picked, and how crowded their pages are. */
#pragma once

#include "capture/ring/state.h"

record_decoder decode_heap_block;

/* Between drains: keeps to the time limit, and has interpreters' heaps counted now and then. */
void heap_keep_up(struct capture *capture);
/* Sends what has changed in some of the pages or, if it is the @last time, in all. */
void heap_poll(struct capture *capture, bool last);
/* Just before an exit or exec is told. */
void heap_end_program(struct capture *capture, struct traced_process *process);
void heap_forget(struct traced_process *process);

/* How often a probe on an allocator has been met. */
uint64_t heap_count_calls(const struct capture *capture);
