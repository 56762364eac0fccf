/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Reads VMAs back from the maple tree. */
#include "bpf/core/kernel.h"
#include "bpf/core/name.h"
#include "bpf/memory/tables/maple.h"
#include "bpf/memory/tables/readback.h"

/* Each VMA of a record may need its name sent, and a few tries may meet a writer. */
#define MAX_ATTEMPTS (VMAS_PER_RECORD + 4)

enum fill_result {
	FILL_GO_ON,
	FILL_DONE,
	FILL_NEEDS_NAME,
	FILL_DISTURBED,
};

/* Kernels differ on whether a VMA that only touches the heap is [heap], so say which it is. */
static __always_inline __u32 marks_of(const struct vm_area_struct *vma,
				      const struct vma_entry *entry)
{
	const struct mm_struct *mm = PEEK(vma, vm_mm);
	__u64 heap_start = PEEK(mm, start_brk);
	__u64 heap_end = PEEK(mm, brk);
	__u64 stack = PEEK(mm, start_stack);
	__u32 marks = 0;

	if (PEEK(vma, vm_file))
		marks |= MARK_FILE;
	if (PEEK(vma, anon_vma))
		marks |= MARK_HAS_PRIVATE_PAGES;
	if (entry->start < heap_end && entry->end > heap_start)
		marks |= MARK_OVERLAPS_HEAP;
	if (entry->start <= heap_end && entry->end >= heap_start)
		marks |= MARK_TOUCHES_HEAP;
	if (entry->start <= stack && entry->end >= stack)
		marks |= MARK_STACK;
	return marks;
}

/* In the order of precedence that /proc/PID/maps has, but for [heap] and [stack]. */
static __always_inline int name_of_vma(struct name *name, const struct vm_area_struct *vma)
{
	const struct file *file = PEEK(vma, vm_file);
	const struct vm_operations_struct *operations = PEEK(vma, vm_ops);
	const char *anon_name = vma_anon_name(vma, file);

	*name = (struct name){ 0 };
	if (anon_name)
		return name_of_text(name, (__u64)anon_name, file ? NAME_ANON_SHARED : NAME_ANON);
	if (file)
		return name_of_file(name, (__u64)file, (__u64)mapped_file_path(file));
	if (operations && PEEK(operations, name)) {
		const struct vm_special_mapping *special = PEEK(vma, vm_private_data);

		return name_of_text(name, (__u64)PEEK(special, name), NAME_SPECIAL);
	}
	return 0;
}

/* Returns the VMA's flags. */
GLOBAL __u32 describe_vma(struct vma_entry *entry, const struct vma_walk *walk)
{
	if (!entry || !walk)
		return 0;

	const struct vm_area_struct *vma = (const void *)walk->cursor.entry;

	entry->start = walk->cursor.first;
	entry->end = walk->cursor.last + 1;
	entry->page_offset = PEEK(vma, vm_pgoff);
	entry->name_key = walk->name.key;
	entry->vm_flags = PEEK(vma, vm_flags);
	entry->marks = marks_of(vma, entry);
	return entry->vm_flags;
}

/* Extends the record over the hole or the VMA at its end. */
GLOBAL int add_slot(struct vmas_record *record, struct readback *readback)
{
	if (!record || !readback || record->end >= readback->end)
		return FILL_DONE;

	struct vma_walk *walk = &readback->walk;

	if (!maple_seek(&walk->cursor, readback->mm, record->end))
		return FILL_DISTURBED;
	if (!walk->cursor.entry) {
		__u64 limit = readback->whole_holes ? shared.machine.user_limit : readback->end;

		record->end = MIN(walk->cursor.last, limit - 1) + 1;
		return FILL_GO_ON;
	}
	if (record->end == record->start)
		record->start = walk->cursor.first;
	else if (walk->cursor.first != record->end)
		return FILL_DISTURBED;

	if (record->count >= VMAS_PER_RECORD)
		return FILL_DONE;
	name_of_vma(&walk->name, (const void *)walk->cursor.entry);
	/* Two names can evict each other for ever; the reader remembers both for a while. */
	if (!name_is_known(&walk->name) && readback->attempts < MAX_ATTEMPTS)
		return FILL_NEEDS_NAME;
	readback->vm_flags_seen |=
		describe_vma(&record->vmas[record->count++ % VMAS_PER_RECORD], walk);
	record->end = walk->cursor.last + 1;
	return FILL_GO_ON;
}

static __always_inline enum fill_result fill(struct vmas_record *record, struct readback *readback)
{
	enum fill_result result = FILL_GO_ON;

	readback->walk.cursor.node = 0;
	record->cause = readback->cause;
	record->count = 0;
	record->start = record->end = readback->position;
	for (int slot = 0; slot < 2 * VMAS_PER_RECORD + 2 && result == FILL_GO_ON; slot++)
		result = add_slot(record, readback);
	return result == FILL_GO_ON ? FILL_DONE : result;
}

/*
 * A writer that is stuck halfway reads its own range back when it is done, so its slot can be left
 * out. The count makes the reader check the whole map all the same.
 */
static __always_inline __u64 skip_disturbed_slot(const struct vmas_record *record,
						 const struct readback *readback)
{
	__u64 last = readback->walk.cursor.last;

	__sync_fetch_and_add(&shared.skipped_ranges, 1);
	return last >= record->end && last < readback->end ? last + 1 : readback->end;
}

/* Sends one record, or prepares for another try at it. */
GLOBAL int send_vmas_record(struct readback *readback)
{
	if (!readback || readback->position >= readback->end || !readback->budget)
		return STOP;

	struct vmas_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record) {
		readback->outcome = READBACK_RING_FULL;
		return STOP;
	}
	record_begin(record, RECORD_VMAS, readback->sender);
	record->header.time_ns = readback->time_ns;

	enum fill_result result = fill(record, readback);

	if (!readback_holds(readback)) {
		ring_discard(record);
		return STOP;
	}
	if (result == FILL_DONE || readback->attempts++ >= MAX_ATTEMPTS) {
		readback->position =
			result == FILL_DONE ? record->end : skip_disturbed_slot(record, readback);
		readback->attempts = 0;
		readback->budget--;
		/* The reader opens executable files while the process is still there. */
		if (settings.stacks && readback->cause == CAUSE_EXEC)
			ring_wake_reader();
		ring_submit(record);
		return CONTINUE;
	}
	ring_discard(record);
	if (result == FILL_NEEDS_NAME && !name_announce(&readback->walk.name, PRIORITY_MAPPINGS)) {
		readback->outcome = READBACK_RING_FULL;
		return STOP;
	}
	return CONTINUE;
}
