/* What is known from the latest snapshot. Events that contradict earlier ones are only counted. */
#pragma once

#include "base/array.h"
#include "base/id_map.h"
#include "event/event.h"
#include "model/snapshot/measures.h"
#include "model/snapshot/tree.h"

struct elf_range {
	uint64_t start, end;
	char *name;
};

struct snapshot_file {
	size_t index; /* in snapshot.files */
	uint32_t device;
	uint64_t inode;
	bool in_memory;
	char *name, *problem;
	ARRAY(struct elf_range) ranges[RANGE_KINDS]; /* by start */
};

struct snapshot_mapping {
	struct snapshot_mapping_event place;
	const struct snapshot_file *file;
	struct measures measures;
	/* Only where there are sections and symbols to lay over them. */
	ARRAY(struct snapshot_run_event) runs;
};

struct held_file {
	const struct snapshot_file *file;
	uint64_t bytes;
};

struct snapshot_process {
	uint32_t pid, parent_pid;
	uint64_t page_table_bytes;
	char *comm, *cgroup, *cmdline, *problem;
	ARRAY(struct snapshot_mapping) mappings;
	ARRAY(struct held_file) held;
};

/* A zeroed one stands for no snapshot. */
struct snapshot {
	bool taken, complete;
	struct snapshot_event about;
	uint64_t contradictions;
	uint64_t counters[MEMORY_COUNTERS];
	ARRAY(struct snapshot_file *) files;
	ARRAY(struct snapshot_process *) processes;
	struct tree imported;

	struct id_map files_by_id, processes_by_pid;
	uint64_t runs_end; /* of the last run of the last mapping */
};

void snapshot_clear(struct snapshot *snapshot);

/* Ignores the events that are not a snapshot's. */
void snapshot_apply(struct snapshot *snapshot, const struct event *event);

static inline bool snapshot_file_is_anonymous(const struct snapshot_file *file)
{
	return !file->device && !file->inode;
}
