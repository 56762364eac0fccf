/* Says which pid namespace and cgroup each process is in, and what those cgroups are charged. */
#pragma once

#include "base/id_map.h"
#include "host/cgroup_files.h"

struct capture;
struct record;
struct traced_process;

struct placements {
	struct cgroup_mounts mounts;
	struct id_map cgroups; /* by the hash of the path, while a traced process is there */
	uint64_t polls;
};

void placements_init(struct placements *placements);
void placements_clear(struct placements *placements);

/* For a process that has just joined. A @parent that is not NULL spares a look at procfs. */
void placement_send(struct capture *capture, struct traced_process *process,
		    const struct traced_process *parent);
/* Notices moves and new titles, and sends the figures that have changed. */
void placements_poll(struct capture *capture, bool last);
/* Just before its exit is told: the figures of its cgroup may be the last. */
void placement_end(struct capture *capture, struct traced_process *process);

void decode_oom(struct capture *capture, const struct record *header);
