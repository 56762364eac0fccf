/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Reclaim, throttling and the OOM killer. All but one of these hooks fire only in a shortage. */
#include "bpf/memory/wait.h"

#define KERNEL_STACK_BYTES 32768

/* Holds on_wait_end(), which ends every kind of wait: verifying the code for stacks takes time. */
struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} wait_ender SEC(".maps");

static __always_inline struct thread *waiting_thread(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return is_target(task->tgid) ? thread_of(task, LOSS_KINDS) : NULL;
}

#define WAIT_BEGINS(name, tracepoint, why)                                                         \
	SEC("raw_tp/" tracepoint) int name(void *context __attribute__((unused)))                  \
	{                                                                                          \
		struct thread *thread = waiting_thread();                                          \
		if (thread) {                                                                      \
			thread->wait.began_ns = bpf_ktime_get_ns();                                \
			thread->wait.cause = why;                                                  \
		}                                                                                  \
		return 0;                                                                          \
	}

WAIT_BEGINS(on_direct_reclaim, "mm_vmscan_direct_reclaim_begin", WAIT_DIRECT_RECLAIM)
WAIT_BEGINS(on_cgroup_reclaim, "mm_vmscan_memcg_reclaim_begin", WAIT_CGROUP_RECLAIM)
WAIT_BEGINS(on_compaction, "mm_compaction_begin", WAIT_COMPACTION)

SEC("raw_tp/mm_vmscan_direct_reclaim_end")
int on_wait_end(void *context)
{
	struct thread *thread = waiting_thread();

	keep_own_stack(context); /* a tail call gets here whoever else has been preempted here */
	if (!thread || (!thread->wait.began_ns && !thread->wait.sleep_ns))
		return 0;

	__u64 now_ns = bpf_ktime_get_ns();
	__u64 duration_ns = thread->wait.sleep_ns ?: now_ns - thread->wait.began_ns;

	thread->wait.began_ns = thread->wait.sleep_ns = 0;
	send_wait(thread, thread->wait.cause, duration_ns, now_ns);
	return 0;
}

/* The thread is about to sleep for a time that is known. */
static __always_inline void send_sleep(void *context, struct thread *thread, enum wait_cause cause,
				       long jiffies)
{
	thread->wait.sleep_ns = jiffies * settings.jiffy_ns;
	thread->wait.cause = cause;
	bpf_tail_call(context, &wait_ender, 0);
}

SEC("raw_tp/balance_dirty_pages")
int on_dirty_pause(struct bpf_raw_tracepoint_args *context)
{
	long jiffies = (long)peek_word((__u64)context + settings.pause_argument * sizeof(__u64));
	struct thread *thread = jiffies > 0 ? waiting_thread() : NULL;

	if (thread)
		send_sleep(context, thread, WAIT_DIRTY_THROTTLING, jiffies);
	return 0;
}

/*
 * memory.high has no tracepoint. Its penalty is the only timed sleep of a thread that is marked as
 * stalled outside reclaim. Timers are frequent, so this is attached only where that limit is set.
 */
SEC("raw_tp/timer_start")
int on_timer(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!task_is_stalled(task) || context->args[0] - (__u64)task->stack >= KERNEL_STACK_BYTES)
		return 0;

	struct thread *thread = waiting_thread();
	long jiffies = (long)(context->args[1] - bpf_jiffies64());

	if (thread && !thread->wait.began_ns && jiffies > 0)
		send_sleep(context, thread, WAIT_MEMORY_HIGH, jiffies);
	return 0;
}

/* Its argument was a pid before it became the task. */
SEC("raw_tp/mark_victim")
int on_oom_victim(struct bpf_raw_tracepoint_args *context)
{
	const struct task_struct *asker = (const void *)bpf_get_current_task();
	__u64 victim = context->args[0];
	__u32 tgid = victim < PID_LIMIT ? victim : PEEK((const struct task_struct *)victim, tgid);

	if (!is_target(tgid))
		return 0;

	struct oom_record *record = ring_reserve(sizeof(*record), PRIORITY_TASKS);

	if (!record)
		return 0;
	record_begin(record, RECORD_OOM, sender_of(asker));
	record->header.time_ns = bpf_ktime_get_ns();
	record->victim_tgid = tgid;
	bpf_probe_read_kernel_str(record->comm, sizeof(record->comm), asker->comm);
	ring_wake_reader(); /* which has the cgroup to look at */
	ring_submit(record);
	return 0;
}
