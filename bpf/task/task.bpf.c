/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The lives of processes and threads: fork, exec, rename and exit. */
#include "bpf/task/task.h"
#include "bpf/core/kernel.h"
#include "bpf/core/understudy.h"
#include "bpf/memory/readback.h"
#include "bpf/task/scope.h"

#define MAX_THREADS (1 << 22)
#define MAX_SUM_ATTEMPTS 16

/* Exits that found no room in the ring. They hold the last of a process's totals. */
struct {
	__uint(type, BPF_MAP_TYPE_QUEUE);
	__uint(max_entries, 4096);
	__type(value, struct exit_record);
} parked_exits SEC(".maps");

static __always_inline bool send_thread_name(struct sender sender, const char *comm)
{
	struct thread_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record)
		return false;
	record_begin(record, RECORD_THREAD, sender);
	bpf_probe_read_kernel_str(record->comm, sizeof(record->comm), comm);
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
	thread->process_stamp =
		mix(mix(PEEK(PEEK(task, group_leader), start_time), PEEK(task, self_exec_id)),
		    (__u64)thread->departures << 32 | thread->id.pid);
	space_of(thread->mm)->generation++;
	thread->ready = send_thread_name(thread->id, task->comm);
	return thread->ready;
}

struct thread_sum {
	struct process_totals totals;
	__u64 head, node;
};

GLOBAL int add_thread(struct thread_sum *sum)
{
	if (!sum)
		return STOP;
	sum->node = (__u64)PEEK((const struct list_head *)sum->node, next);
	if (!sum->node || sum->node == sum->head)
		return STOP;

	const struct task_struct *task = OWNER_OF(sum->node, struct task_struct, thread_node);

	sum->totals.faults.minor += PEEK(task, min_flt);
	sum->totals.faults.major += PEEK(task, maj_flt);
	sum->totals.unflushed_rss_pages += task_unflushed_rss(task);
	return CONTINUE;
}
DEFINE_REPEATABLE(add_thread)

/* A dying thread's counts move to its process under a sequence lock. */
GLOBAL int try_sum_threads(struct process_totals *totals, __u64 task)
{
	const struct signal_struct *signal = PEEK((const struct task_struct *)task, signal);
	__u32 sequence = peek(&signal->stats_lock, sizeof(sequence));
	struct thread_sum sum = {
		.totals.faults = { PEEK(signal, min_flt), PEEK(signal, maj_flt) },
		.head = (__u64)&signal->thread_head,
		.node = (__u64)&signal->thread_head,
	};

	if (!totals)
		return false;
	REPEAT(add_thread, &sum, MAX_THREADS);
	*totals = sum.totals;
	return sequence % 2 == 0 && sequence == peek(&signal->stats_lock, sizeof(sequence));
}

GLOBAL int sum_threads(struct process_totals *totals, __u64 task)
{
	for (int attempt = 0; attempt < MAX_SUM_ATTEMPTS; attempt++)
		if (try_sum_threads(totals, task))
			return true;
	return false;
}

static __always_inline void start_tracing(__u32 tgid, bool hidden)
{
	pid_set_put(shared.hidden, tgid, hidden);
	pid_set_put(shared.traced, tgid, true);
}

static __always_inline __u32 inner_id(const struct task_struct *task)
{
	const struct pid *pid = PEEK(task, thread_pid);
	__u32 level = PEEK(pid, level);

	return level > shared.machine.pid_level ? PEEK(id_at_level(pid, level), nr) : 0;
}

GLOBAL int adopt_process(__u64 task_address, __u64 forker, enum process_origin origin, bool hidden)
{
	const struct task_struct *task = (const void *)task_address;
	const struct task_struct *leader = PEEK(task, group_leader);
	const struct task_struct *parent = forker ? (const void *)forker : PEEK(task, real_parent);
	struct sender sender = { visible_id(leader), 0 };
	struct process_record *record = ring_reserve(sizeof(*record), PRIORITY_TASKS);
	struct process_totals before = { 0 };
	__u32 tgid = PEEK(task, tgid);

	if (!record)
		return false;
	record_begin(record, RECORD_PROCESS, sender);
	/* After the reservation, so that this record comes before any of the process's own. */
	start_tracing(tgid, hidden);
	if (origin == PROCESS_ATTACHED || origin == PROCESS_FOUND)
		sum_threads(&before, task_address);
	record->header.time_ns = bpf_ktime_get_ns();
	record->origin = origin;
	record->hidden = hidden;
	record->sharing = !forker                              ? SHARING_UNKNOWN
			  : PEEK(task, mm) == PEEK(parent, mm) ? SHARES_WITH_PARENT
							       : SHARES_NOTHING;
	record->start_time = PEEK(leader, start_time);
	record->parent_pid = visible_id(PEEK(parent, group_leader));
	record->inner_pid = inner_id(leader);
	record->kernel_tgid = tgid;
	record->mm = (__u64)PEEK(task, mm);
	record->faults_before = before.faults;
	bpf_probe_read_kernel_str(record->comm, sizeof(record->comm), leader->comm);
	ring_submit(record);
	return true;
}

GLOBAL int adopt_or_defer(__u64 task, __u64 forker, enum process_origin origin, bool hidden)
{
	if (adopt_process(task, forker, origin, hidden))
		return true;
	start_tracing(PEEK((const struct task_struct *)task, tgid), hidden);
	count_loss(LOSS_TASKS, LOSS_RING_FULL);
	return false;
}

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
	if (adopt_or_defer((__u64)child, (__u64)parent, PROCESS_FORKED, !followed) &&
	    !shares_space && captures(SOURCE_MAPPINGS))
		send_child_map((__u64)child);
	return 0;
}

GLOBAL int send_exit(__u64 task_address, bool moved_away)
{
	const struct task_struct *task = (const void *)task_address;
	const struct task_struct *leader = PEEK(task, group_leader);
	struct process_totals totals = { 0 };
	struct exit_record exit = {
		.header = { .type = RECORD_EXIT, .pid = visible_id(leader) },
		.status = PEEK(PEEK(task, signal), group_exit_code) ?: PEEK(task, exit_code),
		.moved_away = moved_away,
		.faults_known = sum_threads(&totals, task_address),
	};
	struct exit_record *record = ring_reserve(sizeof(*record), PRIORITY_TASKS);

	exit.header.time_ns = bpf_ktime_get_ns();
	exit.faults = totals.faults;
	/* The killer also marks a process that is already on its way out. */
	exit.oom_killed = exit.status == SIGKILL && PEEK(PEEK(task, signal), oom_mm);
	exit.hidden = pid_set_has(shared.hidden, PEEK(task, tgid));
	bpf_probe_read_kernel_str(exit.comm, sizeof(exit.comm), leader->comm);
	if (record) {
		*record = exit;
		ring_wake_reader();
		ring_submit(record);
	} else {
		bpf_map_push_elem(&parked_exits, &exit, 0);
		count_loss(LOSS_TASKS, LOSS_RING_FULL);
	}
	return 0;
}

GLOBAL int release_process(__u64 task)
{
	if (!pid_set_put(shared.traced, PEEK((const struct task_struct *)task, tgid), false))
		return 0;
	__sync_fetch_and_add(&shared.departures, 1);
	return send_exit(task, true);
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
		thread->ready = false;
		thread->recent_vma = (struct recent_vma){ 0 };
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

	if (!in_exec && !send_thread_name(sender_of(task), (const char *)context->args[1]))
		count_loss(LOSS_TASKS, LOSS_RING_FULL);
	return 0;
}

static __always_inline bool send_thread_exit(const struct task_struct *task)
{
	struct record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record)
		return false;
	record_begin(record, RECORD_THREAD_EXIT, sender_of(task));
	ring_submit(record);
	return true;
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
	/* Several threads can find none left alive; the one that clears the bit speaks for all. */
	if (!PEEK(PEEK(task, signal), live.counter))
		return pid_set_put(shared.traced, tgid, false) ? send_exit((__u64)task, false) : 0;

	if (!send_thread_exit(task))
		count_loss(LOSS_TASKS, LOSS_RING_FULL);
	return 0;
}
