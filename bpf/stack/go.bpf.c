/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * A Go thread has two stacks, and maps memory and runs C code on the one that is not its
 * goroutine's. The runtime's structures point at each other, which tells them from any other data.
 * So this needs no offsets for each version, and works from a program's first instruction.
 */
#include "bpf/stack/runtimes.h"

/* Of struct g; they have held since Go 1.5. struct m begins with the g of the system stack. */
#define G_STACK_LOW 0
#define G_STACK_HIGH 8
#define G_M 48
#define G_SAVED_SP 56
#define G_SAVED_PC 64
/* The current goroutine is somewhere here in struct m. */
#define M_CURRENT_FIRST 176
#define M_CURRENT_LAST 208
#define THREAD_LOCAL_PLACES 3
#define LOWEST_POINTER 0x10000

/* In other programs these words hold anything, and a read that fails costs a fault. */
static __always_inline bool may_be_pointer(__u64 word)
{
	return word >= LOWEST_POINTER && word < shared.machine.user_limit &&
	       word % sizeof(word) == 0;
}

static __always_inline bool is_goroutine(__u64 g)
{
	__u64 m = may_be_pointer(g) ? user_word(g + G_M) : 0;
	__u64 system = may_be_pointer(m) ? user_word(m) : 0;

	return may_be_pointer(system) && system != m && user_word(system + G_M) == m;
}

/* Go code keeps it in a register, and for C code it is among the last thread-local variables. */
GLOBAL __u64 running_goroutine(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 g = REGISTERS_GOROUTINE((const struct registers *)bpf_task_pt_regs(task));

	for (int place = 1; !is_goroutine(g); place++) {
		if (place > THREAD_LOCAL_PLACES || !THREAD_POINTER(task))
			return 0;
		g = user_word(THREAD_POINTER(task) - place * sizeof(g));
	}
	return g;
}

GLOBAL __u64 other_goroutine(__u64 g)
{
	__u64 m = user_word(g + G_M);

	if (user_word(m) != g)
		return user_word(m);
	for (__u64 offset = M_CURRENT_FIRST; offset <= M_CURRENT_LAST; offset += sizeof(g)) {
		__u64 current = user_word(m + offset);

		if (current && current != g && user_word(current + G_M) == m)
			return current;
	}
	return 0;
}

/* C code leaves the register as its caller had it, though it runs on the system's stack. */
static __always_inline __u64 owner_of_stack(__u64 g)
{
	__u64 sp = REGISTERS_SP(
		(const struct registers *)bpf_task_pt_regs(bpf_get_current_task_btf()));
	__u64 low = user_word(g + G_STACK_LOW);

	return sp - low < user_word(g + G_STACK_HIGH) - low ? g : user_word(user_word(g + G_M));
}

GLOBAL int send_go_stack(const struct thread *thread)
{
	__u64 found = running_goroutine();
	__u64 g = found ? owner_of_stack(found) : 0;
	__u64 other = g ? other_goroutine(g) : 0;

	if (!thread || !other)
		return 0;

	struct extra_record *record = reserve_extra(sizeof(struct go_stack));

	if (!record)
		return 0;

	struct go_stack *stack = (void *)record->bytes;

	begin_extra(record, thread, sizeof(*stack));
	stack->kind = EXTRA_GO_STACK;
	stack->sp = user_word(other + G_SAVED_SP);
	stack->ip = user_word(user_word(g + G_M)) == g ? user_word(other + G_SAVED_PC) : 0;

	__u64 size = at_most(user_word(other + G_STACK_HIGH) - stack->sp, GO_STACK_BYTES);

	stack->size = bpf_probe_read_user(stack->bytes, size, (const void *)stack->sp) ? 0 : size;
	ring_submit(record);
	return 0;
}
