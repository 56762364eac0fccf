/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Page faults, from software perf events. The page tables say what each one mapped. */
#include "bpf/memory/tables/maple.h"
#include "bpf/memory/tables/page_table.h"
#include "bpf/memory/tables/readback.h"
#include "bpf/memory/wait.h"

/* The kernel's default window for mapping cached pages around a fault. */
#define FAULT_AROUND_PAGES 16
/* About ten times what a minor fault usually takes. */
#define SLOW_FAULT_NS 20000
/* A read that began longer ago than this was for some call that no probe saw end. */
#define STALE_READ_NS 1000000000
/* Of those that map one page. */
#define FAULTS_PER_RESIDENT_COUNT 32

static __always_inline __u64 faults_of(const struct task_struct *task)
{
	return task->min_flt + task->maj_flt;
}

/* On PERF_COUNT_SW_PAGE_FAULTS, which the reader switches on for a sample of the time. */
SEC("perf_event")
int on_fault_start(void *context __attribute__((unused)))
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread =
		is_traced(task->tgid) ? bpf_task_storage_get(&threads, task, NULL, 0) : NULL;

	if (thread) {
		thread->timed_fault = faults_of(task) + 1;
		thread->fault_began_ns = bpf_ktime_get_ns();
	}
	return 0;
}

/* Finds the VMA of a fault. A stack grows exactly to the page that was touched, with no call. */
GLOBAL int look_up_fault(struct thread *thread, __u64 address)
{
	struct maple_cursor cursor;

	if (!thread)
		return 0;

	struct recent_vma *recent = &thread->recent_vma;

	*recent = (struct recent_vma){ .generation = space_of(thread->mm)->generation };

	const struct vm_area_struct *vma = find_vma(&cursor, thread->mm, address);

	if (!vma)
		return 0;

	__u64 flags = PEEK(vma, vm_flags);

	recent->start = cursor.first;
	recent->end = cursor.last + 1;
	recent->file = PEEK(vma, vm_file);
	recent->shared = flags & VM_MAYSHARE;
	return flags & VM_GROWSDOWN && cursor.first == address;
}

GLOBAL int send_grown_stack(struct thread *thread, __u64 address)
{
	if (thread)
		send_vmas(thread_readback(thread, CAUSE_FAULT), address, address + PAGE_BYTES);
	return 0;
}

/* Whether the entry at @entry_address continues the physical run of the one before it. */
static __always_inline bool continues_run(__u64 entry_address)
{
	__u64 value = peek_word(entry_address);

	return entry_is_mapped(value) &&
	       entry_physical(value) ==
		       entry_physical(peek_word(entry_address - sizeof(__u64))) + PAGE_BYTES;
}

/*
 * Lists the pages near a fault that can map several. The window starts at a multiple of its size
 * or at the VMA's start, and a large folio that crosses its edge may be mapped whole.
 */
GLOBAL int send_neighbours(struct thread *thread, __u64 address, __u64 entry_address)
{
	if (!thread)
		return 0;

	const struct recent_vma *vma = &thread->recent_vma;
	__u64 around = FAULT_AROUND_PAGES * PAGE_BYTES;
	__u64 table_span = TABLE_ENTRIES * PAGE_BYTES;
	__u64 lowest = MAX(address & ~(table_span - 1), vma->start);
	__u64 highest = MIN((address | (table_span - 1)) + 1, vma->end);
	__u64 start = MAX(address & ~(around - 1), lowest);
	__u64 end = MIN(start + around, highest);

	if (start > lowest &&
	    continues_run(entry_address -
			  ((address - start) >> settings.page_shift) * sizeof(__u64)))
		start = lowest;
	if (end < highest &&
	    continues_run(entry_address + ((end - address) >> settings.page_shift) * sizeof(__u64)))
		end = highest;
	send_pages(thread_readback(thread, CAUSE_FAULT), start, end);
	return 0;
}

/* The faults that had no record were most likely near this one, each mapping as much as it did. */
GLOBAL int send_surroundings(struct thread *thread, __u64 address, __u32 entry_shift)
{
	if (!thread)
		return 0;

	const struct recent_vma *vma = &thread->recent_vma;
	__u64 each = entry_shift > settings.page_shift         ? 1ULL << entry_shift
		     : vma->file || settings.anonymous_batches ? FAULT_AROUND_PAGES * PAGE_BYTES
							       : PAGE_BYTES;
	__u64 reach = (LIGHT_FAULT_PERIOD + 1) * each;

	if (address >= vma->start && address < vma->end)
		send_pages(thread_readback(thread, CAUSE_FAULT),
			   address - MIN(reach, address - vma->start),
			   MIN(address + reach, vma->end));
	return 0;
}

static __always_inline bool may_map_neighbours(const struct recent_vma *vma,
					       const struct table_entry *entry)
{
	if (entry->shift > settings.page_shift || !vma->end)
		return false;
	return vma->file ? vma->shared || !entry_is_written(entry->value)
			 : settings.anonymous_batches;
}

/* 0 if the fault was not timed. */
static __always_inline __u64 latency_of(const struct thread *thread, const struct task_struct *task,
					__u64 now_ns)
{
	return thread->timed_fault == faults_of(task) ? now_ns - thread->fault_began_ns : 0;
}

static __always_inline __u32 sample_fault_stack(struct thread *thread, struct task_struct *task,
						__u32 flags, __u64 now_ns)
{
	if (flags & FAULT_MAJOR)
		return sample_stack(thread, STACK_OF_MAJOR_FAULT, now_ns);
	if (latency_of(thread, task, now_ns) >= SLOW_FAULT_NS)
		return sample_stack(thread, STACK_OF_SLOW_FAULT, now_ns);
	return sample_stack(thread, STACK_OF_MINOR_FAULT, now_ns);
}

/*
 * Reclaim takes pages with no event, so the kernel's count goes along with some faults. It is 0 if
 * a mapping call may have changed the count and has yet to say so.
 */
GLOBAL __u64 count_resident(const struct thread *thread)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!thread)
		return 0;

	const volatile struct space_state *space = space_of(thread->mm);
	__u64 pages = mm_resident_pages((const void *)thread->mm) + task_unflushed_rss(task) +
		      most_rss_held_back_by_others(task);

	return space->calls_under_way || space->generation != thread->recent_vma.generation ? 0
											    : pages;
}

static __always_inline void send_fault(struct thread *thread, struct task_struct *task,
				       __u64 address, __u32 flags)
{
	__u64 now_ns = bpf_ktime_get_ns();
	__u32 stack_weight = sample_fault_stack(thread, task, flags, now_ns);
	struct fault_record *record = reserve_activity(thread, sizeof(*record));

	if (!record) {
		count_loss(LOSS_FAULTS, LOSS_RING_FULL);
		return;
	}
	record_begin(record, RECORD_FAULT, thread->id);

	struct table_entry entry = walk_tables(thread->mm, address);

	record->header.time_ns = now_ns;
	record->header.cpu = task->thread_info.cpu;
	record->header.stack_weight = stack_weight;
	record->address = address;
	record->latency_ns = latency_of(thread, task, now_ns);
	record->flags =
		flags |
		(entry_is_mapped(entry.value) && entry_is_written(entry.value) ? FAULT_WRITTEN : 0);
	record->entry_shift = entry_is_resident(&entry) ? entry.shift : 0;
	record->resident_pages = settings.light || thread->recent_vma.file ||
						 entry.shift > settings.page_shift ||
						 faults_of(task) % FAULTS_PER_RESIDENT_COUNT == 0
					 ? count_resident(thread)
					 : 0;
	ring_submit(record);
	if (settings.light && !(flags & FAULT_MAJOR))
		send_surroundings(thread, address, entry_is_resident(&entry) ? entry.shift : 0);
	else if (may_map_neighbours(&thread->recent_vma, &entry))
		send_neighbours(thread, address, entry.address);
}

/* Swap in memory has no request to say when the wait began, but the fault may have been timed. */
static __always_inline void end_major_fault(struct thread *thread, const struct task_struct *task)
{
	bool is_swap = !thread->recent_vma.file;
	bool was_timed = thread->timed_fault == faults_of(task);
	__u64 began_ns = thread->wait.read_began_ns;

	if (was_timed && (is_swap || began_ns))
		began_ns = is_swap ? thread->fault_began_ns : MAX(began_ns, thread->fault_began_ns);
	else if (bpf_ktime_get_ns() - began_ns > STALE_READ_NS)
		began_ns = 0;
	end_read_wait(thread, is_swap ? WAIT_SWAP_IN : WAIT_REFAULT, began_ns, bpf_ktime_get_ns());
}

/* With --light a record stands for several faults, and takes the kind of most of them. */
static __always_inline bool were_numa_hints(struct thread *thread, const struct task_struct *task,
					    __u64 faults)
{
	__u64 before = thread->numa_hint_stamp;

	thread->numa_hint_stamp = numa_hint_stamp(task);
	return thread->numa_hint_stamp - before > faults / 2;
}

/* A cookie would not do: the events that new threads and children inherit have none. */
static __always_inline bool is_major(const struct perf_sample *sample)
{
	const struct perf_event *event = NULL;

	bpf_core_read(&event, sizeof(void *),
		      &((const struct bpf_perf_event_data_kern *)sample)->event);
	return PEEK(event, attr.config) == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

/* On PERF_COUNT_SW_PAGE_FAULTS_MIN and _MAJ. */
SEC("perf_event")
int on_fault(struct perf_sample *sample)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = is_traced(task->tgid) ? thread_of(task, LOSS_FAULTS) : NULL;

	shared.cpus[task->thread_info.cpu % CPU_SLOTS].fault_runs++;
	/* Until an exec is announced, its faults are in an address space that nobody knows. */
	if (!thread || thread->mm != (__u64)task->mm ||
	    (!settings.by_syscalls && task_is_in_exec(task)))
		return 0;

	struct fault_counts seen = thread->faults_seen;
	__u64 address = page_down(sample->address);
	__u32 flags = (long)REGISTERS_IP(&sample->registers) < 0 ? FAULT_IN_KERNEL : 0;
	const struct recent_vma *recent = &thread->recent_vma;

	/* A thread that was born during the attach can have the events twice. */
	if (task->min_flt == seen.minor && task->maj_flt == seen.major)
		return 0;
	thread->faults_seen = (struct fault_counts){ task->min_flt, task->maj_flt };
	if (task->maj_flt != seen.major && is_major(sample))
		flags |= FAULT_MAJOR;
	if (were_numa_hints(thread, task, faults_of(task) - seen.minor - seen.major))
		flags |= FAULT_NUMA_HINT;
	if (address < recent->start || address >= recent->end ||
	    recent->generation != space_of(thread->mm)->generation) {
		if (look_up_fault(thread, address))
			send_grown_stack(thread, address);
	}
	send_fault(thread, task, address, flags);
	if (flags & FAULT_MAJOR)
		end_major_fault(thread, task);
	return 0;
}

/* khugepaged changes entries with no fault, and perhaps no change in size, so ask for an audit. */
SEC("raw_tp/mm_collapse_huge_page")
int on_collapse(struct bpf_raw_tracepoint_args *context)
{
	if (space_of(context->args[0])->generation)
		__sync_fetch_and_add(&shared.collapses, 1);
	return 0;
}
