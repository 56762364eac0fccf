/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Follows the map with no hook on system calls. Every change holds the mmap lock for writing, so
 * its release is the moment to read back, and the thread's registers still say which call it is in.
 * The search for free addresses says where a new mapping went. Errors and latencies cannot be seen.
 */
#include "bpf/memory/mapping.h"
#include "bpf/memory/tables/maple.h"
#include "bpf/memory/tables/readback.h"
#include "bpf/task/call.h"

#define SHM_REMAP 040000
#define TLB_LOCAL_MM_SHOOTDOWN 3
/* A long call drops the lock many times, so a reading that is not quick is followed by a rest. */
#define QUICK_READING_NS 100000
#define REST_PER_READING 4

/* The current thread, if it is traced and @mm is its own. */
static __always_inline struct thread *thread_using(__u64 mm)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!is_traced(task->tgid) || (__u64)task->mm != mm || task_is_in_exec(task))
		return NULL;

	struct thread *thread = thread_of(task, LOSS_MAPPINGS);

	return thread && thread->mm == mm ? thread : NULL;
}

/* The kernel refuses a program that names an argument which its tracepoint lacks. */
static __always_inline bool is_for_writing(const struct bpf_raw_tracepoint_args *context)
{
	bool write = false;

	bpf_probe_read_kernel(&write, sizeof(write),
			      (const __u64 *)context + settings.lock_write_argument);
	return write;
}

GLOBAL __u64 start_of_main_stack(__u64 mm)
{
	struct maple_cursor cursor;

	return find_vma(&cursor, mm, PEEK((const struct mm_struct *)mm, start_stack)) ? cursor.first
										      : 0;
}

/* With faults only sampled, this is the last chance to see what the range held. */
GLOBAL int read_before_unmap(struct thread *thread)
{
	if (!thread || thread->call.which != MAP_CALL_MUNMAP ||
	    (!settings.light && captures(SOURCE_FAULTS)))
		return 0;

	__u64 start = page_down(MIN(thread->call.arguments[0], ADDRESS_LIMIT));

	thread_readback(thread, CAUSE_AUDIT)->huge_samples_left = 0;
	send_pages(&thread->readback, start,
		   page_up(start + MIN(thread->call.arguments[1], ADDRESS_LIMIT / 2)));
	return 0;
}

static __always_inline int take_lock(const struct bpf_raw_tracepoint_args *context,
				     const bool leads)
{
	if (!is_traced(bpf_get_current_task_btf()->tgid) || !is_for_writing(context))
		return 0;

	const struct mm_struct *mm = (const void *)context->args[0];
	struct thread *thread = thread_using((__u64)mm);

	if (!thread || !takes_turn(thread, CUE_ENTRY, leads))
		return 0;
	thread_leave_call(thread);
	thread->change = (struct map_change){ .is_open = true,
					      .total_pages = PEEK(mm, total_vm),
					      .vmas = PEEK(mm, map_count) };
	if (peek_call(thread) != FAMILY_MAPPING) {
		thread->change.stack_start = start_of_main_stack((__u64)mm);
		return 0;
	}
	read_before_unmap(thread);
	return mapping_call_enter(thread);
}

SEC("raw_tp/mmap_lock_acquire_returned")
int on_lock(struct bpf_raw_tracepoint_args *context)
{
	return take_lock(context, true);
}

SEC("raw_tp/mmap_lock_acquire_returned")
int on_lock_understudy(struct bpf_raw_tracepoint_args *context)
{
	return take_lock(context, false);
}

/* Doing this twice does no harm, so its understudy needs no cue. */
static __always_inline int note_gap(const struct bpf_raw_tracepoint_args *context)
{
	struct thread *thread = thread_using((__u64)bpf_get_current_task_btf()->mm);

	if (thread && !error_in((long)context->args[0])) {
		thread->change.gap = context->args[0];
		thread->change.gap_bytes =
			PEEK((const struct vm_unmapped_area_info *)context->args[1], length);
	}
	return 0;
}

SEC("raw_tp/vm_unmapped_area")
int on_gap(struct bpf_raw_tracepoint_args *context)
{
	return note_gap(context);
}

SEC("raw_tp/vm_unmapped_area")
int on_gap_understudy(struct bpf_raw_tracepoint_args *context)
{
	return note_gap(context);
}

/* The first mapped address among @bytes from @address, or 0. */
GLOBAL __u64 first_mapped(__u64 mm, __u64 address, __u64 bytes)
{
	struct maple_cursor cursor;

	if (find_vma(&cursor, mm, address))
		return address;
	return cursor.node && cursor.last - address < bytes - 1 ? cursor.last + 1 : 0;
}

/* The kernel searches for more room than it needs, to align a mapping, unless it takes the @hint.
 */
static __always_inline __u64 new_place(const struct thread *thread, __u64 hint, __u64 bytes)
{
	const struct map_change *change = &thread->change;

	if (change->gap)
		return first_mapped(thread->mm, change->gap, change->gap_bytes);
	return hint ? first_mapped(thread->mm, page_down(hint), bytes) : 0;
}

static __always_inline __u64 result_of_mremap(const struct thread *thread, bool resized)
{
	const __u64 *arguments = thread->call.arguments;
	bool keeps_old = arguments[3] & MREMAP_DONTUNMAP || !arguments[1];

	if (arguments[3] & MREMAP_FIXED)
		return keeps_old || !first_mapped(thread->mm, arguments[0], 1)
			       ? first_mapped(thread->mm, arguments[4], 1)
			       : 0;
	if (!resized)
		return 0;
	return thread->change.gap || keeps_old ? new_place(thread, arguments[4], arguments[2])
					       : arguments[0];
}

/* Works out what the call will return. False if it has failed, or had nothing to do. */
GLOBAL int infer_result(struct thread *thread)
{
	if (!thread)
		return false;

	const struct mm_struct *mm = (const void *)thread->mm;
	struct call *call = &thread->call;
	const __u64 *arguments = call->arguments;
	bool resized = PEEK(mm, total_vm) != thread->change.total_pages;

	call->saw_entry = true;
	switch (call->which) {
	case MAP_CALL_MMAP:
		/* Over other mappings it may have failed for all that shows, so the pages are read
		 * too. */
		call->saw_entry = !(arguments[3] & MAP_FIXED);
		call->result = resized || !call->saw_entry
				       ? new_place(thread, arguments[0], arguments[1])
				       : 0;
		return call->result != 0;
	case MAP_CALL_MAP_SHADOW_STACK:
		call->result = resized ? new_place(thread, arguments[0], 1) : 0;
		return call->result != 0;
	case MAP_CALL_SHMAT:
		call->saw_entry = !(arguments[2] & SHM_REMAP);
		call->result =
			resized || !call->saw_entry
				? new_place(thread,
					    call->result_in_memory ? arguments[0] : arguments[1], 1)
				: 0;
		return call->result != 0;
	case MAP_CALL_MREMAP:
		call->saw_entry = !(arguments[3] & MREMAP_DONTUNMAP);
		call->result = result_of_mremap(thread, resized);
		return call->result != 0;
	case MAP_CALL_BRK:
		call->result = PEEK(mm, brk);
		return resized;
	case MAP_CALL_MUNMAP:
	case MAP_CALL_SHMDT:
	case MAP_CALL_IO_SETUP:
	case MAP_CALL_IO_DESTROY:
		return resized;
	default:
		return mapping_call_matters(call);
	}
}

static __always_inline __u64 faults_so_far(void)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	return task->min_flt + task->maj_flt;
}

static __always_inline void note_reading(struct settling *range, __u64 began_ns)
{
	__u64 took_ns = bpf_ktime_get_ns() - began_ns;

	range->rest_until_ns =
		took_ns > QUICK_READING_NS ? began_ns + REST_PER_READING * took_ns : 0;
	range->faults = faults_so_far();
}

static __always_inline int announce_call(struct thread *thread)
{
	thread->call.now_ns = bpf_ktime_get_ns();
	mapping_call_exit(thread);
	note_reading(&thread->settling, thread->call.now_ns);
	return 0;
}

/* Pages have come or gone in a call that leaves the VMAs alone, or is done with them. */
static __always_inline int follow_pages(struct thread *thread)
{
	if (peek_call(thread) != FAMILY_MAPPING || thread->call.which == MAP_CALL_USERFAULTFD)
		return 0;

	const struct call *call = &thread->call;
	struct settling *range = &thread->settling;
	__u64 now_ns = bpf_ktime_get_ns();
	bool rests = now_ns < range->rest_until_ns;

	thread->call.saw_entry = true;
	if (call->which == MAP_CALL_MADVISE && advice_moves_pages(call->arguments[2]))
		return rests && call->arguments[0] == range->start ? 0 : announce_call(thread);
	if (rests || faults_so_far() == range->faults)
		return 0;
	send_pages(thread_readback(thread, CAUSE_CALL), range->start, range->end);
	note_reading(range, now_ns);
	return 0;
}

/* A stack has grown, a driver or io_uring has been at work, or a call has failed halfway. */
GLOBAL int follow_other_change(struct thread *thread)
{
	if (!thread)
		return 0;

	const struct mm_struct *mm = (const void *)thread->mm;
	const struct map_change *change = &thread->change;

	if (PEEK(mm, total_vm) == change->total_pages && PEEK(mm, map_count) == change->vmas)
		return 0;

	__u64 stack_start = change->stack_start ? start_of_main_stack(thread->mm) : 0;

	bool stack_grew = stack_start != change->stack_start;
	struct readback *readback = thread_readback(thread, stack_grew ? CAUSE_FAULT : CAUSE_AUDIT);

	space_of(thread->mm)->generation++;
	readback->time_ns = bpf_ktime_get_ns();
	if (stack_grew)
		send_vmas(readback, stack_start, stack_start + PAGE_BYTES);
	else if (change->gap && !thread->counted_in_call)
		send_vmas(readback, change->gap - PAGE_BYTES,
			  change->gap + change->gap_bytes + PAGE_BYTES);
	else
		send_vmas(readback, 0, ADDRESS_LIMIT);
	return 0;
}

/* A writer may have turned into a reader on the way, as munmap does before it frees the pages. */
static __always_inline int release_lock(const struct bpf_raw_tracepoint_args *context,
					const bool leads)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = thread_using(context->args[0]);

	if (!thread || !takes_turn(thread, CUE_EXIT, leads))
		return 0;
	if (task->flags & PF_EXITING && !thread->hidden && !PEEK(PEEK(task, signal), live.counter))
		return audit_before_exit(thread);
	if (!thread->change.is_open && !is_for_writing(context))
		return follow_pages(thread);
	if (!thread->change.is_open) /* its taking was skipped, so anything may have changed */
		thread->change = (struct map_change){ 0 };
	if (thread->counted_in_call && infer_result(thread))
		announce_call(thread);
	else
		follow_other_change(thread);
	thread->settling.rest_until_ns = 0;
	thread_leave_call(thread);
	return 0;
}

SEC("raw_tp/mmap_lock_released")
int on_unlock(struct bpf_raw_tracepoint_args *context)
{
	return release_lock(context, true);
}

SEC("raw_tp/mmap_lock_released")
int on_unlock_understudy(struct bpf_raw_tracepoint_args *context)
{
	return release_lock(context, false);
}

/* Newer kernels drop pages for madvise under the VMA's own lock, and only this flush tells. */
SEC("raw_tp/tlb_flush")
int on_flush(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if ((int)context->args[0] != TLB_LOCAL_MM_SHOOTDOWN || !is_traced(task->tgid))
		return 0;

	const struct registers *registers = (const void *)bpf_task_pt_regs(task);
	struct syscall_rule rule = rule_for(task, REGISTERS_SYSCALL(registers));

	if (rule.family != FAMILY_MAPPING || rule.call != MAP_CALL_MADVISE)
		return 0;

	struct thread *thread = thread_using((__u64)task->mm);

	return thread && !thread->change.is_open && peek_call(thread) == FAMILY_MAPPING &&
			       (thread->call.arguments[2] == MADV_DONTNEED ||
				thread->call.arguments[2] == MADV_FREE)
		       ? follow_pages(thread)
		       : 0;
}
