/* Attaches a file's sites in one process. No other process that runs the file is touched. */
#pragma once

#include "capture/calls/links.h"
#include "capture/calls/plan.h"
#include "capture/calls/programs.h"

/* The most sites that are attached at one time, over all processes. */
#define MAX_SITES_WITH_MULTI_LINKS 262144
#define MAX_SITES_WITHOUT 512

/* Places in one file, for one program and one process. */
struct uprobe_set {
	int program, file;
	uint32_t live_thread;
	bool on_return;
	ARRAY(uint64_t) offsets, cookies;
};

void uprobe_set_add(struct uprobe_set *set, uint64_t offset, uint64_t cookie);
/* Leaves the set empty, and returns as the next does. @together needs multi-links. */
int uprobe_set_attach(struct uprobe_set *set, struct links *links, bool together);

/* Returns 0, or -1 with errno set; some links may have been added even so. */
int uprobes_attach(struct links *links, const struct call_programs *programs, int file,
		   const struct batch *batch, uint32_t pid, uint32_t live_thread);
