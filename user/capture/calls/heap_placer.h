/* Keeps the probes on each process's allocators in step with the files that it runs. */
#pragma once

#include "capture/calls/placer.h"

struct capture;

/* Zeroed, it is ready. */
struct heap_placer {
	struct id_map files; /* by their identity */
};

/* Places what is missing, and says so with an event once the process has joined. */
int heap_placer_survey(struct heap_placer *heaps, struct capture *capture, struct placer *placer,
		       struct probed_process *process, struct error *error);
void heap_placer_announce(struct capture *capture, struct probed_process *process);
/* Has its probes removed in the background. */
void heap_placer_release(struct placer *placer, struct probed_process *process);
void heap_placer_clear(struct heap_placer *heaps);
