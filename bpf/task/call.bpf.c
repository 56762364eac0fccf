/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/task/call.h"

GLOBAL int peek_call(struct thread *thread)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct registers *registers = (const void *)bpf_task_pt_regs(task);

	/* A worker of io_uring has a copy of the registers of the thread that made it. */
	if (!thread || task->flags & PF_IO_WORKER)
		return FAMILY_IGNORED;

	enum syscall_family family = read_call(
		&thread->call, rule_for(task, REGISTERS_SYSCALL(registers)), task, registers);

	thread->call.instruction = REGISTERS_IP(registers);
	thread->call.cpu = task->thread_info.cpu;
	return family;
}
