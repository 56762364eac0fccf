/* Notices when a mapped file has been renamed or unlinked, at the cost of one readlink a file. */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "capture/capture.h"
#include "model/mirror.h"

/* Of one process. A zeroed one has yet to look. */
struct mapped_files {
	ARRAY(uint64_t) addresses; /* of one VMA of each file */
	bool listed;
	uint64_t mismatches; /* a hash of those last found, so that each is acted on once */
};

void mapped_files_clear(struct mapped_files *files);
void mapped_files_note_change(struct mapped_files *files, const struct vmas_event *change);

/* @confirmed holds the names found right so far, so that processes share the work. */
bool mapped_files_renamed(struct mapped_files *files, const struct model *mirror,
			  const struct kernel_counts *process, struct id_map *confirmed);
