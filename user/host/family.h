/* Which processes descend from which. */
#pragma once

#include "host/cgroup_files.h"

/* Adds the children of the listed processes, and theirs in turn, but never vmbpf itself. */
void family_add_descendants(pid_list *pids);
