/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/task/scope.h"
#include "bpf/task/task.h"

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

/* A process goes where its main thread goes. */
SEC("raw_tp/cgroup_attach_task")
int on_cgroup_move(struct bpf_raw_tracepoint_args *context)
{
	const struct cgroup *destination = (const void *)context->args[0];
	const struct task_struct *task = (const void *)context->args[2];
	__u32 tgid = PEEK(task, tgid);

	if ((__u64)PEEK(destination, root) != shared.machine.cgroup_root ||
	    (__u32)PEEK(task, pid) != tgid || !may_be_traced(task))
		return 0;
	if (!cgroup_is_in_scope((__u64)destination))
		return is_target(tgid) ? release_process((__u64)task) : 0;
	if (!is_traced(tgid)) {
		ring_wake_reader(); /* which has the process's state to read */
		adopt_or_defer((__u64)task, 0, PROCESS_FOUND, false);
	}
	return 0;
}
