/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Sampling user stacks: the probes copy registers and stack memory, and the reader unwinds them. */
#pragma once

#include "bpf/core/ring.h"
#include "bpf/stack/runtimes.h"
#include "bpf/task/thread.h"

/* Faults are charged to the latest sample, so after this many one is worth more room in the ring.
 */
#define LONGEST_RUN_WITHOUT_STACK 1024

/* When the next sample of each kind would be due at the steady rate. */
extern __u64 stack_due_ns[STACK_KINDS];

int send_native_stack(const struct thread *thread, bool expendable);

/* False if the ring has no room, which comes sooner for one that is @expendable. */
static __always_inline bool send_stack(struct thread *thread, bool expendable)
{
	if (!ring_has_room(0, expendable ? PRIORITY_FAULT_STACKS : PRIORITY_STACKS))
		return false;
	send_python_frames(thread);
	send_v8_functions(thread);
	send_go_stack(thread);
	return send_native_stack(thread, expendable);
}

/*
 * Sends the current thread's stack if the rate allows. Returns how many events the stack stands
 * for, or 0 if there is none. Races between CPUs let through an extra sample at worst.
 */
static __always_inline __u32 sample_stack(struct thread *thread, const enum stack_kind kind,
					  __u64 now_ns)
{
	if (!settings.stacks)
		return 0;

	__u32 weight = ++thread->without_stack[kind];
	bool is_minor = (kind == STACK_OF_MINOR_FAULT || kind == STACK_OF_SLOW_FAULT) &&
			weight < LONGEST_RUN_WITHOUT_STACK;

	if (stack_due_ns[kind] > now_ns + settings.stack_rates[kind].burst_ns ||
	    (is_minor && !ring_has_room(0, PRIORITY_MINOR_FAULT_STACKS)) ||
	    !send_stack(thread, is_minor))
		return 0;
	stack_due_ns[kind] = MAX(stack_due_ns[kind], now_ns) + settings.stack_rates[kind].period_ns;
	thread->without_stack[kind] = 0;
	return weight;
}
