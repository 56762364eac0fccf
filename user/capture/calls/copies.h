/*
 * Takes the breakpoints out of a copy that a process has put in the place of its own probed code.
 * This is the only time that vmbpf writes to a target, and it writes only the file's own bytes.
 */
#pragma once

#include "capture/calls/inventory.h"
#include "capture/calls/programs.h"
#include "event/memory.h"

struct probed_mapping {
	uint64_t start, end, offset;
	const struct probed_file *file;
	bool is_present; /* at the latest survey */
};

/* Of one process. Zeroed, it has none. */
struct probed_mappings {
	ARRAY(struct probed_mapping) list;
};

/* A survey takes all for gone, and notes each that it finds. */
void copies_begin_survey(struct probed_mappings *mappings);
void copies_note_mapping(struct probed_mappings *mappings, const struct vma_info *vma,
			 const struct probed_file *file);
/* Tells the probes where to watch. */
void copies_watch(const struct probed_mappings *mappings, const struct call_programs *programs,
		  uint32_t pid);
void copies_forget(struct probed_mappings *mappings, const struct call_programs *programs,
		   uint32_t pid);

/* Mends what stands where a mapping has gone. Returns false, with the news, if that was a copy. */
bool copies_mend(struct probed_mappings *mappings, uint32_t pid, struct error *news);
