/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Which processes join a trace of a cgroup, or of the whole machine, as they come. */
#pragma once

#include "bpf/task/thread.h"

/* Whether @cgroup is the traced one or lies under it. */
int cgroup_is_in_scope(__u64 cgroup);

/* Not a kernel thread, not the tracer, and with a pid that the tracer can see. */
static __always_inline bool may_be_traced(const struct task_struct *task)
{
	return shared.scope_is_open && PEEK(task, mm) && !(PEEK(task, flags) & PF_KTHREAD) &&
	       (__u32)PEEK(task, tgid) != shared.machine.own_tgid && visible_id(task);
}

/* For a process that is new. In a version 1 hierarchy, a child always starts beside its parent. */
static __always_inline bool is_in_scope(const struct task_struct *task, bool parent_is_target)
{
	if (settings.scope == SCOPE_LISTED)
		return settings.follow && parent_is_target;
	if (!may_be_traced(task))
		return false;
	if (settings.scope == SCOPE_ALL)
		return true;

	const struct cgroup *unified = PEEK(PEEK(task, cgroups), dfl_cgrp);

	return (__u64)PEEK(unified, root) == shared.machine.cgroup_root
		       ? cgroup_is_in_scope((__u64)unified)
		       : parent_is_target;
}
