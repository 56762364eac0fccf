/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The lives of processes and threads: fork, exec, rename, moves between cgroups, and exit. */
#include "bpf/core/understudy.h"
#include "bpf/memory/mapping.h"
#include "bpf/stack/runtimes.h"
#include "bpf/task/scope.h"
#include "bpf/task/task.h"

#define SIGNAL_MASK 0x7f /* of an exit status */
#define KILL_SIGNAL 9
#define MOST_POLLS_FOR_KILLER (1 << 20)

GLOBAL int send_child_map(__u64 child_address)
{
	const struct task_struct *child = (const void *)child_address;
	struct thread *thread = thread_of(bpf_get_current_task_btf(), LOSS_MAPPINGS);

	if (!thread)
		return 0;
	readback_init(&thread->readback, sender_of(child), child_address, (__u64)PEEK(child, mm),
		      CAUSE_FORK);
	send_vmas(&thread->readback, 0, ADDRESS_LIMIT);
	return 0;
}

UNDERSTUDIED_PROGRAM(on_fork, "sched_process_fork", HOOK_FORK, 1, LOSS_TASKS)
{
	const struct task_struct *parent = (const void *)context->args[0];
	const struct task_struct *child = (const void *)context->args[1];
	__u32 parent_tgid = PEEK(parent, tgid);
	__u32 child_tgid = PEEK(child, tgid);

	if (child_tgid == parent_tgid)
		return 0;

	__u64 mm = (__u64)PEEK(child, mm);
	bool shares_space = mm == (__u64)PEEK(parent, mm);
	bool followed = is_in_scope(child, is_target(parent_tgid));

	if (!followed && !(shares_space && is_traced(parent_tgid))) {
		/* The pid's last owner may have been traced, if its exit was missed. */
		if (is_traced(child_tgid))
			pid_set_put(shared.traced, child_tgid, false);
		return 0;
	}
	runtimes_follow_fork(parent_tgid, child_tgid);
	if (adopt_or_defer((__u64)child, (__u64)parent, PROCESS_FORKED, !followed) &&
	    !shares_space && captures(SOURCE_MAPPINGS))
		send_child_map((__u64)child);
	return 0;
}

static __always_inline bool send_exec(const struct task_struct *task, struct sender sender)
{
	const struct fdtable *table = PEEK(PEEK(task, files), fdt);
	struct exec_record *record = ring_reserve(sizeof(*record), PRIORITY_TASKS);
	__u64 bytes = PEEK(table, max_fds) / 8;

	if (!record)
		return false;
	record_begin(record, RECORD_EXEC, sender);
	record->header.time_ns = bpf_ktime_get_ns();
	record->mm = (__u64)PEEK(task, mm);
	record->past_high_water = PEEK(PEEK(task, signal), maxrss);
	record->dropped_perf_events = !task_has_perf_events(task);
	__builtin_memset(record->open_descriptors, 0, sizeof(record->open_descriptors));
	bpf_probe_read_kernel(record->open_descriptors,
			      at_most(bytes, sizeof(record->open_descriptors)),
			      PEEK(table, open_fds));
	bpf_probe_read_kernel_str(record->comm, sizeof(record->comm), task->comm);
	ring_submit(record);
	return true;
}

/* Leaves no trace of the old address space, or of the old id of a thread that is now the leader. */
static __always_inline void forget_current_thread(void)
{
	struct thread *thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL, 0);

	if (thread) {
		thread_leave_call(thread);
		thread->ready = thread->was_audited = false;
		thread->recent_vma = (struct recent_vma){ 0 };
		thread->heap_call = (struct heap_call){ 0 };
	}
}

GLOBAL int send_new_image(void)
{
	struct thread *thread = thread_of(bpf_get_current_task_btf(), LOSS_MAPPINGS);

	if (!thread)
		return 0;
	send_vmas(thread_readback(thread, CAUSE_EXEC), 0, ADDRESS_LIMIT);
	send_pages(&thread->readback, 0, ADDRESS_LIMIT);
	return 0;
}

UNDERSTUDIED_PROGRAM(on_exec, "sched_process_exec", HOOK_EXEC, 2, LOSS_TASKS)
{
	const struct task_struct *task = (const void *)context->args[0];
	__u32 tgid = PEEK(task, tgid);

	if (shared.launched_pid && visible_id(task) == shared.launched_pid) {
		adopt_process((__u64)task, 0, PROCESS_LAUNCHED, false);
		shared.launched_pid = 0;
	}
	/* A helper that the kernel starts has had no address space until now. */
	if (!is_traced(tgid) && is_in_scope(task, false))
		adopt_or_defer((__u64)task, 0, PROCESS_FORKED, false);
	if (!is_traced(tgid))
		return 0;
	forget_current_thread();
	runtimes_forget(tgid);
	if (!is_target(tgid)) {
		pid_set_put(shared.traced, tgid, false);
		return send_exit((__u64)task, false);
	}

	if (!send_exec(task, sender_of(task)))
		count_loss(LOSS_TASKS, LOSS_RING_FULL);
	else if (captures(SOURCE_MAPPINGS))
		send_new_image();
	return 0;
}

UNDERSTUDIED_PROGRAM(on_rename, "task_rename", HOOK_RENAME, 0, LOSS_TASKS)
{
	const struct task_struct *task = (const void *)context->args[0];
	struct task_struct *current = bpf_get_current_task_btf();

	if (!is_traced(PEEK(task, tgid)))
		return 0;

	const struct thread *thread = bpf_task_storage_get(&threads, current, NULL, 0);
	bool in_exec = thread && thread->ready && thread->mm != (__u64)current->mm;
	struct sender sender = sender_of(task);

	if (!in_exec && !send_thread_name(sender.pid, sender.tid, context->args[1]))
		count_loss(LOSS_TASKS, LOSS_RING_FULL);
	return 0;
}

static __always_inline bool send_thread_exit(const struct task_struct *task)
{
	struct thread_exit_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record)
		return false;
	record_begin(record, RECORD_THREAD_EXIT, sender_of(task));
	record->call_read = has_io_accounting() ? PEEK(task, ioac.rchar) : 0;
	record->call_write = has_io_accounting() ? PEEK(task, ioac.wchar) : 0;
	ring_submit(record);
	return true;
}

static long while_locked(__u32 index __attribute__((unused)), void *unused __attribute__((unused)))
{
	return loop_verdict(task_is_locked((const void *)bpf_get_current_task()) ? CONTINUE : STOP);
}

/*
 * The OOM killer holds its victim's lock from before the signal until it has marked the victim.
 * From 6.16 the exit's tracepoint comes before the kernel's own wait for that lock.
 */
static __always_inline void await_killer(const struct task_struct *task)
{
	if ((PEEK(PEEK(task, signal), group_exit_code) & SIGNAL_MASK) == KILL_SIGNAL)
		bpf_loop(MOST_POLLS_FOR_KILLER, while_locked, NULL, 0);
}

/* One that is killed makes no last call. From 6.16 it still has its address space here. */
static __always_inline int end_process(const struct task_struct *task, struct thread *thread)
{
	if (thread && !thread->hidden && captures(SOURCE_MAPPINGS) &&
	    thread->mm == (__u64)PEEK(task, mm) &&
	    (!settings.by_syscalls || PEEK(PEEK(task, signal), group_exit_code) & SIGNAL_MASK))
		audit_before_exit(thread);
	runtimes_forget(PEEK(task, tgid));
	return send_exit((__u64)task, false);
}

UNDERSTUDIED_PROGRAM(on_exit, "sched_process_exit", HOOK_EXIT, 0, LOSS_TASKS)
{
	const struct task_struct *task = (const void *)context->args[0];
	__u32 tgid = PEEK(task, tgid);

	if (!is_traced(tgid))
		return 0;

	struct thread *thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL, 0);

	if (thread)
		thread_abandon_call(thread);
	await_killer(task);
	/* Several threads can find none left alive; the one that clears the bit speaks for all. */
	if (!PEEK(PEEK(task, signal), live.counter))
		return pid_set_put(shared.traced, tgid, false) ? end_process(task, thread) : 0;

	if (!send_thread_exit(task))
		count_loss(LOSS_TASKS, LOSS_RING_FULL);
	return 0;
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
