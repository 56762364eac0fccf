/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The time for which a thread waits for memory. */
#pragma once

#include "bpf/stack/stack.h"
#include "event/pressure.h"

static __always_inline void send_wait(struct thread *thread, enum wait_cause cause,
				      __u64 duration_ns, __u64 now_ns)
{
	__u32 stack_weight = sample_stack(thread, STACK_OF_WAIT, now_ns);
	struct wait_record *record = reserve_activity(thread, sizeof(*record));

	thread->wait.last_end_ns = now_ns;
	if (!record) {
		count_loss(LOSS_FAULTS, LOSS_RING_FULL);
		return;
	}
	record_begin(record, RECORD_WAIT, thread->id);
	record->header.time_ns = now_ns;
	record->header.stack_weight = stack_weight;
	record->cause = cause;
	record->duration_ns = duration_ns;
	ring_submit(record);
}

/* At the end of a fault or a call that had pages read. What it spent in reclaim has been told. */
static __always_inline void end_read_wait(struct thread *thread, enum wait_cause cause,
					  __u64 began_ns, __u64 now_ns)
{
	thread->wait.read_began_ns = 0;
	if (began_ns)
		send_wait(thread, cause, now_ns - MAX(began_ns, thread->wait.last_end_ns), now_ns);
}

/* The kernel marks a thread as stalled while it asks for a page that was in use when it went. */
static __always_inline void notice_read_wait(struct task_struct *task)
{
	struct thread *thread = task_is_stalled(task) && is_target(task->tgid)
					? bpf_task_storage_get(&threads, task, NULL, 0)
					: NULL;

	if (thread && !thread->wait.read_began_ns)
		thread->wait.read_began_ns = bpf_ktime_get_ns();
}
