/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/task/thread.h"

struct thread_map threads SEC(".maps");

GLOBAL int send_thread_name(__u32 pid, __u32 tid, __u64 comm)
{
	struct thread_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record)
		return false;
	record_begin(record, RECORD_THREAD, (struct sender){ pid, tid });
	bpf_probe_read_kernel_str(record->comm, sizeof(record->comm), (const char *)comm);
	ring_submit(record);
	return true;
}

GLOBAL int thread_prepare(struct thread *thread)
{
	const struct task_struct *task = (const void *)bpf_get_current_task();

	if (!thread)
		return 0;
	thread->id = sender_of(task);
	thread->hidden = pid_set_has(shared.hidden, PEEK(task, tgid));
	thread->mm = (__u64)PEEK(task, mm);
	thread->departures = shared.departures;
	thread->awaits_exit = false;
	thread->numa_hint_stamp = numa_hint_stamp(bpf_get_current_task_btf());
	thread->image = mix(mix(PEEK(PEEK(task, group_leader), start_time), thread->id.pid),
			    PEEK(task, self_exec_id));
	thread->process_stamp = mix(thread->image, thread->departures);
	space_of(thread->mm)->generation++;
	thread->ready = send_thread_name(thread->id.pid, thread->id.tid, (__u64)task->comm);
	return thread->ready;
}
