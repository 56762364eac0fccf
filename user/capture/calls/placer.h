/* Keeps the probes of each process in step with the files that it runs. */
#pragma once

#include "capture/calls/copies.h"
#include "capture/calls/inventory.h"
#include "capture/calls/uprobes.h"

struct probed_process {
	uint32_t pid;
	uint64_t start_time; /* 0 until it has joined the trace */
	bool needs_survey;
	bool has_hit[2];      /* an entry, an exit */
	bool has_new_code;    /* which it got during the trace, and may be running */
	uint32_t held_thread; /* that stopped the process, or 0 */
	bool may_have_copies; /* of probed code */
	struct probed_mappings probed;
	struct id_map mapped;     /* a mapping's device and inode to its struct probed_file */
	struct id_map placed;     /* a struct probed_file to the struct placed_file here */
	struct id_map heap_files; /* those whose allocators have probes here */
	struct links heap_links;
	const char *allocator, *announced_allocator; /* paths; NULL for none */
};

/* Set the inventory and the programs, and zero the rest. */
struct placer {
	struct inventory inventory;
	const struct call_programs *programs;
	struct closer closer;
	size_t site_count;
};

/* Places what is missing. Returns how many files got their functions probed, or -1. */
int placer_survey(struct placer *placer, struct probed_process *process, struct error *error);

/* Removes at once the probes in files that have been rewritten, where they would do harm. */
void placer_drop_rewritten(struct placer *placer, struct probed_process *process);
/* Has all of its probes removed in the background. */
void placer_release(struct placer *placer, struct probed_process *process);
