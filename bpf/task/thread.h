/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Which tasks are traced, and what is kept for each of their threads and address spaces. */
#pragma once

#include "bpf/core/extras.h"
#include "bpf/memory/tables/readback.h"

/* The VMA of a thread's latest fault, which spares the next one a walk of the tree. */
struct recent_vma {
	__u64 start, end;
	__u32 generation;
	bool file, shared;
};

#define CALL_ARGUMENTS 5

/* A system call's arguments and, at its exit, what came of it. */
struct call {
	__u64 arguments[CALL_ARGUMENTS];
	long result;
	__u64 instruction;
	__u64 now_ns, latency_ns; /* the latency is 0 if it is unknown */
	__u16 cpu, number;
	bool compat, result_in_memory;
	bool saw_entry; /* or else the state before the call is unknown */
	__u8 which;     /* enum map_call or enum io_call */
};

/* What the latest system call program to run for a thread has handled; see understudy.h. */
enum call_cue {
	CUE_NONE,
	CUE_ENTRY,
	CUE_EXIT,
	CUE_UNPREEMPTED_EXIT,
};

/* While a thread has the mmap lock for writing: how things stood, and where it found room. */
struct map_change {
	bool is_open;
	int vmas;
	__u64 total_pages, stack_start;
	__u64 gap, gap_bytes;
};

/* The range of the latest call, in which pages may yet come or go. */
struct settling {
	__u64 start, end;
	__u64 faults; /* of the thread, when the range was last read */
	__u64 rest_until_ns;
};

struct python_walk {
	struct python_layout layout;
	__u64 state_slot; /* where the thread's state was found last time */
	__u64 frame, cframe;
	struct python_frames copy;
};

struct return_slot {
	__u64 address, value;
};

/* The outermost call of an allocator's that the thread is in. */
struct heap_call {
	__u64 sp; /* at its entry; 0 for none */
	__u64 word_at_sp, size, result_address;
	__u64 caller;
	bool has_returned;
	struct return_slot diverted[2]; /* of it, and of one inside it */
};

/* A wait for memory that has begun. */
struct wait {
	__u64 began_ns;      /* 0 for none */
	__u64 sleep_ns;      /* in its place, if the length is known beforehand */
	__u64 read_began_ns; /* of a page that was in use when reclaim took it; likewise */
	__u64 last_end_ns;
	__u8 cause;
};

/* The folios that a thread has just put in the page cache, to read them in together. */
struct filling {
	__u64 start; /* in the file */
	__u64 last_folio;
	bool is_submitted;
};

/* Working memory is here too, because a program and all that it calls share 512 bytes of stack. */
struct thread {
	struct sender id;
	bool ready;       /* the fields are filled, and the reader knows the thread's name */
	__u32 departures; /* as it was then; one since may have been this thread's */
	bool hidden; /* its process is followed only because it shares a target's address space */
	bool counted_in_call, awaits_exit;
	__u8 cue;         /* enum call_cue */
	__u8 call_family; /* enum syscall_family, while it is in a traced system call */
	__u64 mm;
	__u64 process_stamp; /* differs between processes and between execs */
	__u64 image;         /* the same, and does not change when another process departs */
	__u64 call_began_ns;
	__u64 call_memo; /* what the call's entry saw: a file, the old break, a segment's size */
	struct fault_counts faults_seen;
	__u64 timed_fault; /* the number of the fault that began at fault_began_ns */
	__u64 fault_began_ns;
	__u64 numa_hint_stamp;
	struct filling filling;
	__u64 readahead_end; /* where its latest readahead ended, mixed with the file's mapping */
	struct recent_vma recent_vma;
	struct map_change change;
	struct settling settling;
	bool was_audited; /* at its exit */
	__u32 activity_credit;
	__u32 without_stack[STACK_KINDS]; /* events since the last sample */
	struct call call;
	struct readback readback;
	struct python_walk python;
	struct heap_call heap_call;
	struct wait wait;
};

struct thread_map {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
};

extern struct thread_map threads SEC(".maps");

static __always_inline bool pid_set_has(const __u64 *set, __u32 tgid)
{
	return set[tgid / 64 % (PID_LIMIT / 64)] >> tgid % 64 & 1;
}

/* Returns whether it was there before. */
static __always_inline bool pid_set_put(__u64 *set, __u32 tgid, bool member)
{
	__u64 *word = &set[tgid / 64 % (PID_LIMIT / 64)];
	__u64 bit = 1ULL << tgid % 64;

	return (member ? __sync_fetch_and_or(word, bit) : __sync_fetch_and_and(word, ~bit)) & bit;
}

static __always_inline bool is_traced(__u32 tgid)
{
	return pid_set_has(shared.traced, tgid);
}

static __always_inline bool is_target(__u32 tgid)
{
	return is_traced(tgid) && !pid_set_has(shared.hidden, tgid);
}

static __always_inline const struct upid *id_at_level(const struct pid *pid, __u32 level)
{
	return (const void *)pid->numbers + level * (__u64)bpf_core_type_size(struct upid);
}

/* The task's id in the tracer's pid namespace, or 0 if it is outside. */
static __always_inline __u32 visible_id(const struct task_struct *task)
{
	const struct pid *pid = PEEK(task, thread_pid);
	const struct upid *number = id_at_level(pid, shared.machine.pid_level);

	if (PEEK(pid, level) < shared.machine.pid_level ||
	    (__u64)PEEK(number, ns) != shared.machine.pid_namespace)
		return 0;
	return PEEK(number, nr);
}

static __always_inline struct sender sender_of(const struct task_struct *task)
{
	return (struct sender){ visible_id(PEEK(task, group_leader)), visible_id(task) };
}

/* Returns 0 if the ring has no room. */
int send_thread_name(__u32 pid, __u32 tid, __u64 comm);
/* Fills the state of the current thread and announces it. Returns 0 if the ring has no room. */
int thread_prepare(struct thread *thread);

/*
 * The state of @task, which is current and traced. Without it an event of @kind, if any, is lost.
 */
static __always_inline struct thread *thread_of(struct task_struct *task, enum loss_kind kind)
{
	struct thread *thread =
		bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread && kind < LOSS_KINDS)
		count_loss(kind, LOSS_KERNEL_BUSY);
	if (thread && (!thread->ready || thread->departures != shared.departures))
		thread_prepare(thread);
	return thread;
}

/* ring_reserve() for the small records that come in floods. It asks for the backlog less often. */
static __always_inline void *reserve_activity(struct thread *thread, const __u64 size)
{
	if (thread->activity_credit)
		thread->activity_credit--;
	else if (ring_has_room(size, PRIORITY_ACTIVITY))
		thread->activity_credit = settings.activity_credit;
	else
		return NULL;
	return bpf_ringbuf_reserve(&ring, size, 0);
}

static __always_inline void thread_leave_call(struct thread *thread)
{
	if (thread->counted_in_call)
		__sync_fetch_and_add(&space_of(thread->mm)->calls_under_way, -1);
	thread->counted_in_call = thread->awaits_exit = thread->change.is_open = false;
	thread->call_family = FAMILY_IGNORED;
}

/* For a thread that has moved on. Without understudies, the reader counts every skip instead. */
static __always_inline void thread_abandon_call(struct thread *thread)
{
	if (settings.has_understudies && thread->awaits_exit)
		count_loss(thread->call_family == FAMILY_IO ? LOSS_FILE_IO : LOSS_MAPPINGS,
			   LOSS_KERNEL_BUSY);
	thread_leave_call(thread);
}

/* Readies a read-back of the current thread's own address space. */
static __always_inline struct readback *thread_readback(struct thread *thread,
							enum change_cause cause)
{
	readback_init(&thread->readback, thread->id, bpf_get_current_task(), thread->mm, cause);
	return &thread->readback;
}
