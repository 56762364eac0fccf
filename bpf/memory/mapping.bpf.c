/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Calls that can change the map. Their arguments say only where to look; the kernel says the rest.
 */
#include "bpf/memory/mapping.h"
#include "bpf/memory/tables/maple.h"
#include "bpf/memory/tables/readback.h"
#include "bpf/stack/stack.h"

#include <linux/ioctl.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/userfaultfd.h>

/* Newer than the headers of the oldest supported build system. */
#define OPTION_SET_MEMORY_MERGE 67
#define OPTION_MAP_VDSO_FIRST 0x2001
#define OPTION_MAP_VDSO_LAST 0x2003
#define OPTION_SHADOW_STACK_ENABLE 0x5001
#define OPTION_SHADOW_STACK_DISABLE 0x5002

static __always_inline bool option_changes_map(__u32 option)
{
	return option == PR_SET_VMA || option == PR_SET_MM || option == OPTION_SET_MEMORY_MERGE ||
	       (option >= OPTION_MAP_VDSO_FIRST && option <= OPTION_MAP_VDSO_LAST) ||
	       option == OPTION_SHADOW_STACK_ENABLE || option == OPTION_SHADOW_STACK_DISABLE;
}

GLOBAL int mapping_call_matters(const struct call *call)
{
	if (!call)
		return false;
	switch (call->which) {
	case MAP_CALL_BRK:
		return call->arguments[0] != 0;
	case MAP_CALL_PRCTL:
		return option_changes_map(call->arguments[0]);
	case MAP_CALL_USERFAULTFD:
		return (__u32)call->arguments[1] == UFFDIO_REGISTER ||
		       (__u32)call->arguments[1] == UFFDIO_UNREGISTER;
	default:
		return true;
	}
}

/* shmdt takes no length, and removes every piece of the segment that starts at @address. */
static __always_inline __u64 segment_size(__u64 mm, __u64 address)
{
	struct maple_cursor cursor;
	const struct vm_area_struct *vma = find_vma(&cursor, mm, address);
	const struct file *file = vma ? PEEK(vma, vm_file) : NULL;

	return file && cursor.first == address && !PEEK(vma, vm_pgoff)
		       ? MAX((__u64)PEEK(PEEK(file, f_inode), i_size), cursor.last + 1 - address)
		       : 0;
}

GLOBAL int mapping_call_enter(struct thread *thread)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!thread)
		return 0;

	const struct call *call = &thread->call;
	__sync_fetch_and_add(&space_of(thread->mm)->calls_under_way, 1);
	thread->counted_in_call = true;
	thread->faults_seen = (struct fault_counts){ task->min_flt, task->maj_flt };
	if (call->which == MAP_CALL_BRK)
		thread->call_memo = PEEK((const struct mm_struct *)thread->mm, brk);
	else if (call->which == MAP_CALL_SHMDT)
		thread->call_memo = segment_size(thread->mm, call->arguments[0]);
	return 0;
}

static __always_inline void set_range(struct map_call_record *record, __u64 address, __u64 length)
{
	__u64 limit = shared.machine.user_limit;

	record->address = page_down(MIN(address, limit));
	record->length = page_up(MIN(address, limit) + MIN(length, limit)) - record->address;
}

static __always_inline void describe_brk(struct map_call_record *record, const struct call *call,
					 __u64 old_break)
{
	__u64 from = page_up(call->saw_entry ? old_break : call->arguments[0]);
	__u64 to = page_up(call->arguments[0]);

	record->error = (__u64)call->result == call->arguments[0] ? 0 : ENOMEM;
	set_range(record, MIN(from, to), MAX(from, to) - MIN(from, to));
	record->new_length = to > from ? record->length : 0;
}

static __always_inline void describe_mremap(struct map_call_record *record, const struct call *call)
{
	__u64 limit = shared.machine.user_limit;

	record->flags = call->arguments[3];
	record->new_length = page_up(MIN(call->arguments[2], limit));
	if (!record->error)
		record->new_address = call->result;
	else if (record->flags & MREMAP_FIXED)
		record->new_address = page_down(MIN(call->arguments[4], limit));
}

static __always_inline void describe_userfaultfd(struct map_call_record *record,
						 const struct call *call)
{
	struct uffdio_range range = { 0 };

	bpf_probe_read_user(&range, sizeof(range), (const void *)call->arguments[2]);
	set_range(record, range.start, range.len);
}

/* Says what the call was about. Most take an address and a length first. */
GLOBAL int describe_call(struct map_call_record *record, const struct thread *thread)
{
	if (!record || !thread)
		return 0;

	const struct call *call = &thread->call;
	const __u64 *arguments = call->arguments;
	__u64 address = arguments[0];
	__u64 length = arguments[1];

	switch (call->which) {
	case MAP_CALL_MMAP:
		record->flags = arguments[3];
		record->protection = arguments[2];
		address = record->error ? address : (__u64)call->result;
		break;
	case MAP_CALL_MPROTECT:
		record->protection = arguments[2];
		break;
	case MAP_CALL_MADVISE:
		record->flags = arguments[2];
		break;
	case MAP_CALL_MREMAP:
		describe_mremap(record, call);
		break;
	case MAP_CALL_MAP_SHADOW_STACK:
		address = record->error ? address : (__u64)call->result;
		break;
	case MAP_CALL_SHMAT:
		address = record->error ? 0 : call->result;
		length = record->error ? 0 : segment_size(thread->mm, address);
		break;
	case MAP_CALL_SHMDT:
		length = call->saw_entry ? thread->call_memo : 0;
		break;
	case MAP_CALL_PRCTL:
		address = arguments[0] == PR_SET_VMA ? arguments[2] : 0;
		length = arguments[0] == PR_SET_VMA ? arguments[3] : 0;
		break;
	case MAP_CALL_BRK:
		describe_brk(record, call, thread->call_memo);
		return 0;
	case MAP_CALL_USERFAULTFD:
		describe_userfaultfd(record, call);
		return 0;
	case MAP_CALL_MLOCKALL:
		record->flags = arguments[0];
		return 0;
	case MAP_CALL_PROCESS_MADVISE:
		record->flags = arguments[3];
		return 0;
	case MAP_CALL_MUNLOCKALL:
	case MAP_CALL_IO_SETUP:
	case MAP_CALL_IO_DESTROY:
		return 0;
	default:
		break;
	}
	set_range(record, address, length);
	return 0;
}

/* What to read back after a call. */
struct aftermath {
	__u64 start, end;         /* both 0 for nothing */
	__u64 new_start, new_end; /* where mremap put it, if that is elsewhere */
	bool vmas, pages;
};

static __always_inline bool may_change_anything(const struct map_call_record *record,
						bool saw_entry)
{
	__u32 call = record->call;

	if (call == MAP_CALL_BRK)
		return !saw_entry;
	return !record->length &&
	       (call == MAP_CALL_MLOCKALL ||
		(!record->error &&
		 (call == MAP_CALL_MUNLOCKALL || call == MAP_CALL_SHMAT || call == MAP_CALL_SHMDT ||
		  call == MAP_CALL_PRCTL || call == MAP_CALL_IO_SETUP ||
		  call == MAP_CALL_IO_DESTROY || call == MAP_CALL_PROCESS_MADVISE)));
}

GLOBAL int plan_aftermath(struct aftermath *plan, const struct map_call_record *record,
			  bool saw_entry)
{
	if (!plan || !record)
		return 0;

	bool advises = record->call == MAP_CALL_MADVISE || record->call == MAP_CALL_PROCESS_MADVISE;
	bool moves_pages = advises && advice_moves_pages(record->flags);

	*plan = (struct aftermath){ record->address, record->address + record->length, 0, 0,
				    !moves_pages,
				    /* Populating takes faults, which the thread's counters show. */
				    moves_pages || record->minor_faults || record->major_faults ||
					    !saw_entry };
	if (may_change_anything(record, saw_entry)) {
		plan->start = 0;
		plan->end = ADDRESS_LIMIT;
	} else if (record->call == MAP_CALL_MREMAP && record->new_address == record->address) {
		plan->end = record->address + MAX(record->length, record->new_length);
	} else if (record->call == MAP_CALL_MREMAP && record->new_address) {
		plan->new_start = record->new_address;
		plan->new_end = record->new_address + record->new_length;
	} else if (record->call == MAP_CALL_MMAP && record->error && !(record->flags & MAP_FIXED)) {
		plan->start = plan->end = 0;
	}
	return 0;
}

/* One page more on each side takes in the neighbours, which may have been split or merged. */
static __always_inline void read_back_range(struct readback *readback, const struct aftermath *plan,
					    __u64 start, __u64 end)
{
	if (!end)
		return;
	if (plan->vmas)
		send_vmas(readback, start ? start - PAGE_BYTES : 0, end + PAGE_BYTES);
	/* A driver may have put pages of its own into a new mapping. */
	if (plan->pages || readback->vm_flags_seen & VM_MIXEDMAP)
		send_pages(readback, start, end);
}

/* Returns false if the ring has no room. */
GLOBAL int send_call(struct aftermath *plan, struct thread *thread, __u32 stack_weight)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!thread)
		return false;

	const struct call *call = &thread->call;
	struct map_call_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record)
		return false;
	record_begin(record, RECORD_MAP_CALL, thread->id);
	*record = (struct map_call_record){
		.header = record->header,
		.call = call->which,
		.error = error_in(call->result),
		.latency_ns = call->latency_ns,
		.instruction = call->instruction,
		.minor_faults = call->latency_ns ? task->min_flt - thread->faults_seen.minor : 0,
		.major_faults = call->latency_ns ? task->maj_flt - thread->faults_seen.major : 0,
	};
	record->header.time_ns = call->now_ns;
	record->header.cpu = call->cpu;
	record->header.stack_weight = stack_weight;
	describe_call(record, thread);
	plan_aftermath(plan, record, call->saw_entry);
	ring_submit(record);
	return true;
}

GLOBAL int mapping_call_exit(struct thread *thread)
{
	struct aftermath plan = { 0 };

	if (!thread)
		return 0;

	const struct call *call = &thread->call;

	space_of(thread->mm)->generation++;

	__u32 stack_weight = error_in(call->result)
				     ? sample_stack(thread, STACK_OF_FAILED_CALL, call->now_ns)
				     : sample_stack(thread, STACK_OF_CALL, call->now_ns);

	if (!send_call(&plan, thread, stack_weight)) {
		count_loss(LOSS_MAPPINGS, LOSS_RING_FULL);
		return 0;
	}

	struct readback *readback = thread_readback(thread, CAUSE_CALL);

	/* Another thread may have moved the break between this call's entry and its work. */
	readback->whole_holes = call->which == MAP_CALL_BRK;
	/* The reader must hear of an interpreter or an allocator before that runs. */
	if (settings.stacks && call->which == MAP_CALL_MMAP && call->arguments[2] & PROT_EXEC &&
	    !(call->arguments[3] & MAP_ANONYMOUS))
		ring_wake_reader();
	read_back_range(readback, &plan, plan.start, plan.end);
	read_back_range(readback, &plan, plan.new_start, plan.new_end);
	thread->settling.start = plan.new_end ? plan.new_start : plan.start;
	thread->settling.end = plan.new_end ?: plan.end;
	return 0;
}

GLOBAL int audit_before_exit(struct thread *thread)
{
	if (!thread || thread->was_audited)
		return 0;
	thread->was_audited = true;
	send_pages(thread_readback(thread, CAUSE_AUDIT), 0, ADDRESS_LIMIT);
	return 0;
}
