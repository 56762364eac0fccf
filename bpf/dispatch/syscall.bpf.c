/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The entry and exit of every system call on the machine pass through here, so the first lines of
 * each program are what all other processes pay.
 */
#include "bpf/io/file.h"
#include "bpf/memory/mapping.h"
#include "bpf/memory/tables/readback.h"
#include "bpf/memory/wait.h"
#include "bpf/task/call.h"
#include "event/io.h"

#define F_DUPFD 0
#define F_DUPFD_CLOEXEC 1030
#define EXIT_EVENT_RESULT 2 /* after the common fields and the number of the call */

/* Whether the call with this number is traced in either width; most are not. */
static __always_inline bool may_matter(__u64 number)
{
	return settings.syscalls[at_most(number, SYSCALL_LIMIT)].any;
}

/* Some calls do many jobs, of which only a few are traced. */
static __always_inline bool matters(enum syscall_family family, const struct call *call)
{
	if (family == FAMILY_MAPPING)
		return mapping_call_matters(call);
	return call->which != IO_CALL_FCNTL || call->arguments[1] == F_DUPFD ||
	       call->arguments[1] == F_DUPFD_CLOEXEC;
}

static __always_inline enum syscall_family read_traced_call(struct call *call,
							    struct syscall_rule rule,
							    const struct task_struct *task,
							    const struct registers *registers)
{
	enum syscall_family family = read_call(call, rule, task, registers);

	return matters(family, call) ? family : FAMILY_IGNORED;
}

static __always_inline int enter_call(const __u64 *context, const bool leads)
{
	if (!may_matter(context[1]))
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();

	if (!is_traced(task->tgid))
		return 0;

	struct syscall_rule rule = rule_for(task, context[1]);
	struct thread *thread = rule.family != FAMILY_IGNORED ? thread_of(task, LOSS_KINDS) : NULL;

	if (!thread || !takes_turn(thread, CUE_ENTRY, leads))
		return 0;
	thread_abandon_call(thread);

	enum syscall_family family =
		read_traced_call(&thread->call, rule, task, (const void *)context[0]);

	if (family == FAMILY_IGNORED)
		return 0;
	if (family == FAMILY_MAPPING)
		mapping_call_enter(thread);
	else if (family == FAMILY_IO && !thread->hidden)
		io_call_enter(thread);
	else if (family == FAMILY_EXIT && !thread->hidden)
		audit_before_exit(thread);
	thread->wait.read_began_ns = 0;
	thread->call_family = family;
	thread->awaits_exit = family == FAMILY_MAPPING || family == FAMILY_IO;
	thread->call_began_ns = bpf_ktime_get_ns();
	return 0;
}

enum exit_program {
	EXIT_LEAD,
	EXIT_UNDERSTUDY,
	EXIT_UNPREEMPTED, /* runs first if another tool opened its trace event before vmbpf */
};

static __always_inline bool takes_exit(struct thread *thread, const enum exit_program program)
{
	if (program == EXIT_UNPREEMPTED) {
		bool is_handled = thread->cue == CUE_EXIT;

		thread->cue = is_handled ? CUE_NONE : CUE_UNPREEMPTED_EXIT;
		return !is_handled;
	}
	if (thread->cue != CUE_UNPREEMPTED_EXIT)
		return takes_turn(thread, CUE_EXIT, program == EXIT_LEAD);
	thread->cue = CUE_NONE;
	return false;
}

static __always_inline int exit_call(const struct registers *registers, long result,
				     const enum exit_program program)
{
	__u64 number = REGISTERS_SYSCALL(registers);

	if (!may_matter(number))
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();

	if (!is_traced(task->tgid))
		return 0;

	struct syscall_rule rule = rule_for(task, number);
	enum loss_kind at_stake = rule.family == FAMILY_IO ? LOSS_FILE_IO : LOSS_MAPPINGS;
	struct thread *thread = rule.family != FAMILY_IGNORED ? thread_of(task, at_stake) : NULL;

	if (!thread || !takes_exit(thread, program))
		return 0;

	struct call *call = &thread->call;
	bool saw_entry = thread->call_family != FAMILY_IGNORED && call->number == number;
	enum syscall_family family =
		saw_entry ? thread->call_family : read_traced_call(call, rule, task, registers);

	if (family == FAMILY_IGNORED)
		return 0;
	call->result = unpack_result(call, result);
	call->instruction = REGISTERS_IP(registers);
	call->cpu = task->thread_info.cpu;
	call->now_ns = bpf_ktime_get_ns();
	call->saw_entry = saw_entry;
	call->latency_ns = saw_entry ? MAX(call->now_ns - thread->call_began_ns, 1) : 0;
	if (family == FAMILY_MAPPING)
		mapping_call_exit(thread);
	else if (family == FAMILY_IO && !thread->hidden)
		io_call_exit(thread);
	if (saw_entry && captures(SOURCE_FAULTS))
		end_read_wait(thread, WAIT_REFAULT, thread->wait.read_began_ns, call->now_ns);
	thread_leave_call(thread);
	return 0;
}

SEC("tp_btf/sys_enter")
int on_syscall_enter(__u64 *context)
{
	return enter_call(context, true);
}

SEC("tp_btf/sys_enter")
int on_syscall_enter_understudy(__u64 *context)
{
	return enter_call(context, false);
}

SEC("tp_btf/sys_exit")
int on_syscall_exit(__u64 *context)
{
	return exit_call((const void *)context[0], (long)context[1], EXIT_LEAD);
}

SEC("tp_btf/sys_exit")
int on_syscall_exit_understudy(__u64 *context)
{
	return exit_call((const void *)context[0], (long)context[1], EXIT_UNDERSTUDY);
}

/*
 * Most of the work is at the exit, so busy threads can be preempted in both of the programs above.
 * A trace event's program cannot be, and this one is the understudy where tracefs allows it.
 */
SEC("tp/raw_syscalls/sys_exit")
int on_syscall_exit_unpreempted(const long *event)
{
	return exit_call((const void *)bpf_task_pt_regs(bpf_get_current_task_btf()),
			 event[EXIT_EVENT_RESULT], EXIT_UNPREEMPTED);
}
