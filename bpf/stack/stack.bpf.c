/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/stack/stack.h"
#include "bpf/core/errand.h"
#include "bpf/memory/tables/maple.h"

struct recipe_map recipes SEC(".maps");
DEFINE_ERRAND(recipes)

__u64 stack_due_ns[STACK_KINDS];

struct stack_copy {
	const struct thread *thread;
	__u64 base, size;
	bool expendable;
};

/* A stack has untouched pages where a large local buffer went unused; those read as zeros. */
static __always_inline void copy_memory(__u8 *into, const struct stack_copy *copy,
					const __u64 capacity)
{
	if (!bpf_probe_read_user(into, at_most(copy->size, capacity), (const void *)copy->base))
		return;
	for (__u64 done = 0; done < capacity; done += STACK_MIN_BYTES)
		bpf_probe_read_user(into + done, STACK_MIN_BYTES,
				    (const void *)(copy->base + done));
}

/* A return probe has put its own address in the place of the caller's. */
static __always_inline void undo_diversion(__u8 *bytes, const struct stack_copy *copy,
					   const struct return_slot *slot, const __u64 capacity)
{
	__u64 offset = slot->address - copy->base;

	if (offset < capacity)
		bpf_probe_read_kernel(bytes + at_most(offset, capacity - sizeof(slot->value)),
				      sizeof(slot->value), &slot->value);
}

static __always_inline bool send_copy(const struct stack_copy *copy,
				      const struct registers *registers, const __u64 capacity)
{
	struct stack_record *record =
		ring_reserve(sizeof(*record) + capacity,
			     copy->expendable ? PRIORITY_FAULT_STACKS : PRIORITY_STACKS);

	if (!record)
		return false;
	record_begin(record, RECORD_STACK, copy->thread->id);
	bpf_probe_read_kernel(record->registers, sizeof(user_registers), registers);
	record->base = copy->base;
	record->size = copy->size;
	record->after_call =
		REGISTERS_SYSCALL(registers) >= 0 || copy->thread->heap_call.has_returned;
	copy_memory(record->bytes, copy, capacity);
	if (captures(SOURCE_HEAP)) {
		undo_diversion(record->bytes, copy, &copy->thread->heap_call.diverted[0], capacity);
		undo_diversion(record->bytes, copy, &copy->thread->heap_call.diverted[1], capacity);
	}
	ring_submit(record);
	return true;
}

/* No frame lies beyond the stack's VMA, nor among the arguments and the environment. */
static __always_inline __u64 stack_end(__u64 mm, __u64 pointer)
{
	struct maple_cursor cursor;
	__u64 first_frame = PEEK((const struct mm_struct *)mm, start_stack);

	if (!find_vma(&cursor, mm, pointer))
		return pointer;
	return first_frame >= pointer && first_frame <= cursor.last ? first_frame : cursor.last + 1;
}

GLOBAL int send_native_stack(const struct thread *thread, bool expendable)
{
	const struct registers *registers =
		(const void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	__u64 pointer = REGISTERS_SP(registers);

	if (!thread)
		return 0;

	struct stack_copy copy = { thread, pointer & ~(STACK_MIN_BYTES - 1ULL), 0, expendable };

	copy.size = MIN(stack_end(thread->mm, pointer) - copy.base, STACK_MAX_BYTES);
	/* A reservation's size must be a constant. */
	if (copy.size <= STACK_MAX_BYTES / 16)
		return send_copy(&copy, registers, STACK_MAX_BYTES / 16);
	if (copy.size <= STACK_MAX_BYTES / 4)
		return send_copy(&copy, registers, STACK_MAX_BYTES / 4);
	if (copy.size <= STACK_MAX_BYTES / 2)
		return send_copy(&copy, registers, STACK_MAX_BYTES / 2);
	return send_copy(&copy, registers, STACK_MAX_BYTES);
}
