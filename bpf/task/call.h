/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The system call that the current thread is in, as its saved registers tell it. */
#pragma once

#include "bpf/task/compat.h"
#include "bpf/task/thread.h"

static __always_inline struct syscall_rule rule_for(const struct task_struct *task, __u64 number)
{
	const volatile struct syscall_rules *rules =
		&settings.syscalls[at_most(number, SYSCALL_LIMIT)];
	const volatile struct syscall_rule *rule =
		IN_COMPAT_SYSCALL(task) ? &rules->compat : &rules->native;

	return (struct syscall_rule){ rule->family, rule->call };
}

/* Fills in @call, and returns its family. */
static __always_inline enum syscall_family read_call(struct call *call, struct syscall_rule rule,
						     const struct task_struct *task,
						     const struct registers *registers)
{
	if (IN_COMPAT_SYSCALL(task))
		*call = (struct call){ .arguments = REGISTERS_COMPAT_ARGUMENTS(registers),
				       .compat = true };
	else
		*call = (struct call){ .arguments = REGISTERS_ARGUMENTS(registers) };
	call->number = REGISTERS_SYSCALL(registers);
	call->which = rule.call;
	return rule.family == FAMILY_PACKED ? unpack_call(call) : rule.family;
}

/* The same from inside the call, for when no hook is on its entry. It fills in the thread's. */
int peek_call(struct thread *thread);

/* Whether it falls to this program to handle the event; see understudy.h. */
static __always_inline bool takes_turn(struct thread *thread, enum call_cue event, const bool leads)
{
	bool handled = !leads && thread->cue == event;

	thread->cue = leads ? event : CUE_NONE;
	return !handled;
}
