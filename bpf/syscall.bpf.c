/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The entry and exit of every system call on the machine pass through here, so the first lines of
 * each program are what all other processes pay.
 */
#include "bpf/syscall.h"
#include "bpf/readback.h"
#include "event/io.h"

#define F_DUPFD 0
#define F_DUPFD_CLOEXEC 1030

static __always_inline struct syscall_rule rule_for(unsigned long number)
{
	if (number >= SYSCALL_LIMIT)
		return (struct syscall_rule){ FAMILY_IGNORED, 0 };
	return (struct syscall_rule){ settings.syscalls[number].family,
				      settings.syscalls[number].call };
}

static __always_inline bool matters(struct syscall_rule rule, const struct call *call)
{
	if (rule.family == FAMILY_MAPPING)
		return mapping_call_matters(call);
	return rule.call != IO_CALL_FCNTL || call->arguments[1] == F_DUPFD ||
	       call->arguments[1] == F_DUPFD_CLOEXEC;
}

/* 32-bit calls have other numbers. An audit finds what they change. */
static __always_inline bool is_traced_call(const struct task_struct *task)
{
	return is_traced(task->tgid) && !IN_COMPAT_SYSCALL(task);
}

/* The last chance to see what left or came with no event, before the address space goes. */
GLOBAL int audit_before_exit(struct thread *thread)
{
	if (thread)
		send_pages(thread_readback(thread, CAUSE_AUDIT), 0, ADDRESS_LIMIT);
	return 0;
}

static __always_inline void note_arguments(struct call *call, struct syscall_rule rule,
					   const struct registers *registers)
{
	*call = (struct call){ .arguments = REGISTERS_ARGUMENTS(registers), .which = rule.call };
}

SEC("tp_btf/sys_enter")
int on_syscall_enter(__u64 *context)
{
	struct syscall_rule rule = rule_for(context[1]);

	if (rule.family == FAMILY_IGNORED)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = is_traced_call(task) ? thread_of(task, LOSS_KINDS) : NULL;

	if (!thread)
		return 0;
	thread_leave_call(thread);
	note_arguments(&thread->call, rule, (const void *)context[0]);
	if (!matters(rule, &thread->call))
		return 0;
	if (rule.family == FAMILY_MAPPING)
		mapping_call_enter(thread);
	else if (rule.family == FAMILY_IO && !thread->hidden)
		io_call_enter(thread);
	else if (!thread->hidden)
		audit_before_exit(thread);
	thread->call_family = rule.family;
	thread->call_began_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/sys_exit")
int on_syscall_exit(__u64 *context)
{
	const struct registers *registers = (const void *)context[0];
	struct syscall_rule rule = rule_for(REGISTERS_SYSCALL(registers));

	if (rule.family == FAMILY_IGNORED)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread =
		is_traced_call(task)
			? thread_of(task, rule.family == FAMILY_IO ? LOSS_FILE_IO : LOSS_MAPPINGS)
			: NULL;

	if (!thread)
		return 0;

	struct call *call = &thread->call;
	bool saw_entry = thread->call_family == rule.family && call->which == rule.call;

	if (!saw_entry) {
		note_arguments(call, rule, registers);
		if (!matters(rule, call))
			return 0;
	}
	call->result = (long)context[1];
	call->instruction = REGISTERS_IP(registers);
	call->cpu = task->thread_info.cpu;
	call->now_ns = bpf_ktime_get_ns();
	call->latency_ns = saw_entry ? MAX(call->now_ns - thread->call_began_ns, 1) : 0;
	if (rule.family == FAMILY_MAPPING)
		mapping_call_exit(thread);
	else if (rule.family == FAMILY_IO && !thread->hidden)
		io_call_exit(thread);
	thread_leave_call(thread);
	return 0;
}
