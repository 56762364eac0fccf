/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Sending an entry or an exit, and the state of this object's own. */
#pragma once

#include "bpf/calls/control.h"
#include "bpf/task/thread.h"

extern struct call_switches switches;

/* A goroutine's stack, or else a thread's. */
struct stack_key {
	struct sender owner;
	__u64 context;
};

struct damage_map {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, struct stack_key);
	__type(value, bool);
};

extern struct damage_map damaged_stacks SEC(".maps");

static __always_inline bool current_is_target(void)
{
	return is_target(bpf_get_current_pid_tgid() >> 32);
}

static __always_inline struct sender current_sender(void)
{
	return sender_of((const struct task_struct *)bpf_get_current_task());
}

/* The caller fills all of @call but its header and after_loss. */
static __always_inline void send_call(struct sender sender, const struct function_record *call)
{
	struct stack_key stack = { { sender.pid, call->context ? 0 : sender.tid }, call->context };
	struct function_record *record = ring_reserve(sizeof(*record), PRIORITY_ACTIVITY);

	if (!record) {
		count_loss(LOSS_CALLS, LOSS_RING_FULL);
		switches.any_call_lost = true;
		bpf_map_update_elem(&damaged_stacks, &stack, &(bool){ true }, BPF_NOEXIST);
		return;
	}
	*record = *call;
	record_begin(record, RECORD_FUNCTION, sender);
	record->header.cpu = bpf_get_smp_processor_id();
	record->header.time_ns = bpf_ktime_get_ns();
	record->after_loss = switches.any_call_lost &&
			     bpf_map_lookup_elem(&damaged_stacks, &stack) &&
			     bpf_map_delete_elem(&damaged_stacks, &stack) == 0;
	ring_submit(record);
}
