/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/task/scope.h"

#define MAX_CGROUP_DEPTH 64

GLOBAL int cgroup_is_in_scope(__u64 cgroup_address)
{
	const struct cgroup *cgroup = (const void *)cgroup_address;

#pragma nounroll
	for (int depth = 0; depth < MAX_CGROUP_DEPTH && cgroup; depth++) {
		if ((__u64)PEEK(cgroup, kn) == shared.machine.cgroup_node)
			return true;
		cgroup = PEEK(PEEK(cgroup, self.parent), cgroup);
	}
	return false;
}
