/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The frames of a runtime that its thread's own stack does not hold; see extras.h. */
#pragma once

#include "bpf/core/extras.h"
#include "bpf/task/thread.h"

struct recipe_map {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4096);
	__type(key, __u32); /* the kernel's tgid */
	__type(value, struct capture_recipe);
};

/* The reader adds a process when it has recognised its runtime. */
extern struct recipe_map recipes SEC(".maps");

/* Each sends nothing for a thread of another kind. */
int send_go_stack(const struct thread *thread);
int send_python_frames(struct thread *thread);
int send_v8_functions(const struct thread *thread);

static __always_inline const struct capture_recipe *own_recipe(void)
{
	__u32 tgid = bpf_get_current_task_btf()->tgid;

	return bpf_map_lookup_elem(&recipes, &tgid);
}

static __always_inline __u64 user_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (const void *)address);
	return word;
}

/* NULL if the ring has no room. */
static __always_inline struct extra_record *reserve_extra(const __u64 size)
{
	return ring_reserve(sizeof(struct extra_record) + size, PRIORITY_STACKS);
}

static __always_inline void begin_extra(struct extra_record *record, const struct thread *thread,
					__u64 size)
{
	record_begin(record, RECORD_EXTRA, thread->id);
	record->size = size;
}

static __always_inline void runtimes_follow_fork(__u32 parent, __u32 child)
{
	const struct capture_recipe *recipe = bpf_map_lookup_elem(&recipes, &parent);

	if (recipe)
		bpf_map_update_elem(&recipes, &child, recipe, BPF_ANY);
}

static __always_inline void runtimes_forget(__u32 tgid)
{
	bpf_map_delete_elem(&recipes, &tgid);
}
