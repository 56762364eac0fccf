/*
 * Names the files that hold a cgroup's shared memory and cache. The kernel keeps no such list, so
 * these are the files within its targets' reach, and another cgroup may be charged for some.
 */
#pragma once

#include "capture/ring/state.h"

/* Looks through the eyes of the processes in @cgroup, and sends the largest. */
void held_files_send(struct capture *capture, const struct known_cgroup *cgroup,
		     const struct cgroup_event *usage);
