/* The state of --probe, shared by probing.c and followers.c. */
#pragma once

#include "capture/calls/heap_placer.h"
#include "capture/calls/kernel.h"
#include "capture/calls/placer.h"
#include "capture/ring/state.h"

struct probing {
	struct wishes wishes;
	struct call_programs programs;
	struct kernel_probes kernel;
	uint32_t functions_announced;
	bool has_warned; /* of the names that match nothing yet */

	bool for_user_code;
	struct placer placer;
	struct heap_placer heaps;
	bool watches_heaps, follows_code;
	struct id_map processes; /* pid to struct probed_process */
	uint32_t lost_notices;
	uint64_t late_count; /* how often code could run before its probes were in place */
	struct error moved;  /* the latest news of code that a process has moved, or "" */
	struct error
		headless; /* the first process that could not be probed for want of a main thread */
	struct error failure; /* the first to place probes during the trace, or "" */
};
