/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Tells the reader at once when a target gets code that may need probes. */
#include "bpf/calls/arch.h"
#include "bpf/calls/send.h"
#include "bpf/core/errand.h"

#include <asm/unistd.h>
#include <linux/mman.h>

#define STOP_SIGNAL 19

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 65536);
	__type(key, __u32);
	__type(value, struct probed_ranges);
} probed_code SEC(".maps");
DEFINE_ERRAND(probed_code)

static __always_inline bool may_hold(struct sender sender, enum code_change change)
{
	const struct task_struct *task = (const void *)bpf_get_current_task();

	if (switches.hold != HOLD_LAUNCHED || change == CODE_REPLACED)
		return switches.hold != HOLD_NOBODY;
	return sender.pid == switches.launched_pid && PEEK(PEEK(task, signal), live.counter) == 1;
}

/* A process is stopped only once the record that will have it continued is sure of its place. */
static __always_inline void send_notice_for(struct sender sender, enum code_change change,
					    bool is_current)
{
	struct code_record *record = ring_reserve(sizeof(*record), PRIORITY_TASKS);

	if (!record) {
		__sync_fetch_and_add(&switches.lost_notices, 1);
		return;
	}
	__sync_fetch_and_add(&switches.notices_under_way, 1);
	record_begin(record, RECORD_CODE, sender);
	record->change = change;
	record->held =
		is_current && may_hold(sender, change) && bpf_send_signal_thread(STOP_SIGNAL) == 0;
	bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
	__sync_fetch_and_add(&switches.notices_under_way, -1);
}

static __always_inline void send_notice(enum code_change change)
{
	send_notice_for(current_sender(), change, true);
}

static __always_inline bool is_fork(long number)
{
#ifdef __NR_fork
	if (number == __NR_fork || number == __NR_vfork)
		return true;
#endif
	return number == __NR_clone || number == __NR_clone3;
}

static __always_inline bool maps_code(const struct registers *registers)
{
	const __u64 arguments[] = REGISTERS_ARGUMENTS(registers);

	return REGISTERS_SYSCALL(registers) == __NR_mmap && arguments[2] & PROT_EXEC &&
	       !(arguments[3] & MAP_ANONYMOUS);
}

static __always_inline bool is_probed(__u64 start, __u64 length)
{
	__u32 pid = current_sender().pid;
	const struct probed_ranges *probed = bpf_map_lookup_elem(&probed_code, &pid);

	for (int i = 0; probed && i < PROBED_RANGES; i++)
		if (start < probed->ranges[i].end && start + length > probed->ranges[i].start)
			return true;
	return false;
}

/*
 * A loader that moves code to huge pages copies the breakpoints too, and the kernel kills a process
 * that runs into one which it does not know. So the process waits until they are mended.
 */
static __always_inline bool replaces_probed_code(const struct registers *registers, long result)
{
	const __u64 arguments[] = REGISTERS_ARGUMENTS(registers);

	if (REGISTERS_SYSCALL(registers) == __NR_mremap)
		return arguments[3] & MREMAP_FIXED && is_probed(result, arguments[2]);
	if (REGISTERS_SYSCALL(registers) == __NR_mmap)
		return arguments[2] & PROT_EXEC && arguments[3] & MAP_FIXED &&
		       is_probed(result, arguments[1]);
	return REGISTERS_SYSCALL(registers) == __NR_mprotect && arguments[2] & PROT_EXEC &&
	       is_probed(arguments[0], arguments[1]);
}

/* A child first runs here, on its way out of its parent's call. */
SEC("raw_tp/sys_exit")
int on_new_code(struct bpf_raw_tracepoint_args *context)
{
	__u64 ids = bpf_get_current_pid_tgid();
	long result = (long)context->args[1];
	struct registers registers;

	if (result & (PAGE_BYTES - 1) || !is_target(ids >> 32) ||
	    bpf_probe_read_kernel(&registers, sizeof(registers), (const void *)context->args[0]) ||
	    IN_COMPAT_SYSCALL(bpf_get_current_task_btf()))
		return 0;
	if (replaces_probed_code(&registers, result))
		send_notice(CODE_REPLACED);
	else if (maps_code(&registers))
		send_notice(CODE_MAPPED);
	else if (!result && is_fork(REGISTERS_SYSCALL(&registers)) && (__u32)ids == ids >> 32)
		send_notice(CODE_FORKED);
	return 0;
}

/* Where it does not, its parent speaks for it, and it cannot be held. */
SEC("raw_tp/sched_process_fork")
int on_new_child(struct bpf_raw_tracepoint_args *context)
{
	const struct task_struct *child = (const void *)context->args[1];

	if (PEEK(child, pid) == PEEK(child, tgid) && is_target(PEEK(child, tgid)) &&
	    !CHILD_PASSES_SYS_EXIT)
		send_notice_for(sender_of(child), CODE_FORKED, false);
	return 0;
}

/* Attached after the first object's program, which has by now made a launched command a target. */
SEC("raw_tp/sched_process_exec")
int on_new_program(struct bpf_raw_tracepoint_args *context)
{
	bool by_main_thread = (__u32)context->args[1] == (__u32)bpf_get_current_pid_tgid();

	if (current_is_target())
		send_notice(by_main_thread ? CODE_EXECUTED : CODE_EXECUTED_BY_THREAD);
	return 0;
}
