/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/task/task.h"

#define MAX_THREADS (1 << 22)
#define MAX_SUM_ATTEMPTS 16

/* Exits that found no room in the ring. They hold the last of a process's totals. */
struct {
	__uint(type, BPF_MAP_TYPE_QUEUE);
	__uint(max_entries, 4096);
	__type(value, struct exit_record);
} parked_exits SEC(".maps");

struct thread_sum {
	struct process_totals totals;
	__u64 head, node;
};

GLOBAL int read_high_water(struct high_water *marks, __u64 task_address)
{
	const struct task_struct *task = (const void *)task_address;
	const struct mm_struct *mm = PEEK(task, mm);

	if (!marks)
		return 0;

	/* In this order, as the kernel moves the mark up just before the size falls. */
	__u64 now = mm ? mm_resident_pages(mm) : 0;
	__u64 marked = mm ? PEEK(mm, hiwater_rss) : 0;

	*marks = (struct high_water){ MAX(now, marked), PEEK(PEEK(task, signal), maxrss) };
	return 0;
}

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
	if (has_io_accounting()) {
		sum->totals.io.disk_read += PEEK(task, ioac.read_bytes);
		sum->totals.io.disk_write += PEEK(task, ioac.write_bytes);
		sum->totals.io.call_read += PEEK(task, ioac.rchar);
		sum->totals.io.call_write += PEEK(task, ioac.wchar);
	}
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
	if (has_io_accounting())
		sum.totals.io =
			(struct io_counts){ .disk_read = PEEK(signal, inblock) << SECTOR_SHIFT,
					    .disk_write = PEEK(signal, oublock) << SECTOR_SHIFT,
					    .past_read = PEEK(signal, ioac.rchar),
					    .past_write = PEEK(signal, ioac.wchar) };
	REPEAT(add_thread, &sum, MAX_THREADS);
	*totals = sum.totals;
	return sequence % 2 == 0 && sequence == peek(&signal->stats_lock, sizeof(sequence));
}

GLOBAL int sum_threads(struct process_totals *totals, __u64 task)
{
	bool known = false;

	if (!totals)
		return 0;
	for (int attempt = 0; attempt < MAX_SUM_ATTEMPTS && !known; attempt++)
		known = try_sum_threads(totals, task);
	totals->known = known;
	totals->has_io = has_io_accounting();
	read_high_water(&totals->high_water, task);
	return 0;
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
	__u32 tgid = PEEK(task, tgid);

	if (!record)
		return false;
	record_begin(record, RECORD_PROCESS, sender);
	/* After the reservation, so that this record comes before any of the process's own. */
	start_tracing(tgid, hidden);
	record->before = (struct process_totals){ 0 };
	if (origin == PROCESS_FORKED)
		read_high_water(&record->before.high_water, task_address);
	else
		sum_threads(&record->before, task_address);
	if (origin == PROCESS_LAUNCHED) /* the faults of its exec are its own */
		record->before.faults = (struct fault_counts){ 0 };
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

GLOBAL int send_exit(__u64 task_address, bool moved_away)
{
	const struct task_struct *task = (const void *)task_address;
	const struct task_struct *leader = PEEK(task, group_leader);
	struct exit_record exit = {
		.header = { .type = RECORD_EXIT, .pid = visible_id(leader) },
		.status = PEEK(PEEK(task, signal), group_exit_code) ?: PEEK(task, exit_code),
		.moved_away = moved_away,
	};

	sum_threads(&exit.totals, task_address);

	struct exit_record *record = ring_reserve(sizeof(*record), PRIORITY_TASKS);

	exit.header.time_ns = bpf_ktime_get_ns();
	/* The killer also marks a process that is already on its way out. */
	exit.oom_killed = exit.status == SIGKILL && PEEK(PEEK(task, signal), oom_mm);
	exit.hidden = pid_set_has(shared.hidden, PEEK(task, tgid));
	bpf_probe_read_kernel_str(exit.comm, sizeof(exit.comm), leader->comm);
	if (record) {
		*record = exit;
		/* The trace may be over, unless the parent is in it too. */
		if (exit.oom_killed || !is_target(PEEK(PEEK(task, real_parent), tgid)))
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
