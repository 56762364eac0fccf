/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Processes: taking them into the trace, and counting over their threads. */
#pragma once

#include "bpf/task/thread.h"
#include "event/task.h"

/* Over the living and the dead threads of @task's process. Not known if they kept changing. */
int sum_threads(struct process_totals *totals, __u64 task);

/*
 * Announces @task's process, and traces it from then on. @forker is the task that is creating it
 * right now, or 0. Returns 0 if the ring has no room.
 */
int adopt_process(__u64 task, __u64 forker, enum process_origin origin, bool hidden);
/* The same for a probe, which cannot try again. If there is no room, a roll call announces it. */
int adopt_or_defer(__u64 task, __u64 forker, enum process_origin origin, bool hidden);
/* Stops tracing a process that lives on. */
int release_process(__u64 task);
/* Tells of the end of @task's process, or that it has @moved_away from the traced cgroup. */
int send_exit(__u64 task, bool moved_away);
