/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * From Linux 7.0 a tracepoint's program can be preempted, and until it resumes the kernel skips it
 * for every other task on that CPU. So on such kernels a second copy, its understudy, runs right
 * after it. The lead leaves a cue for each event that it has handled, and the understudy takes on
 * any event that has none.
 */
#pragma once

#include "bpf/core/common.h"

/* System calls are not here, as their cues are in struct thread. */
enum understudied_hook {
	HOOK_FORK,
	HOOK_EXEC,
	HOOK_EXIT,
	HOOK_RENAME,
	HOOK_BIO_QUEUE,
	HOOK_SPLIT,
	UNDERSTUDIED_HOOKS,
};

struct cues {
	__u64 by_hook[UNDERSTUDIED_HOOKS];
};

struct cue_map {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct cues);
};

extern struct cue_map cues SEC(".maps");

static __always_inline struct cues *cues_of_current(void)
{
	return bpf_task_storage_get(&cues, bpf_get_current_task_btf(), NULL,
				    BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* The understudy can be skipped too, so a cue that it left lying must not fit a later event. */
static __always_inline __u64 cue_for(__u64 subject)
{
	return mix(subject, bpf_get_current_task_btf()->nvcsw) | 1;
}

static __always_inline void leave_cue(const enum understudied_hook hook, __u64 subject)
{
	struct cues *own = settings.has_understudies ? cues_of_current() : NULL;

	if (own)
		own->by_hook[hook] = cue_for(subject);
}

static __always_inline bool lead_was_skipped(const enum understudied_hook hook, __u64 subject)
{
	struct cues *own = cues_of_current();

	if (!own)
		return false;

	__u64 cue = own->by_hook[hook];

	own->by_hook[hook] = 0;
	return cue != cue_for(subject);
}

/*
 * Opens the definition of the program @name on a raw tracepoint, and of its understudy. Argument
 * number @subject tells one event from the next, and @at_stake is what a skip would lose.
 */
#define UNDERSTUDIED_PROGRAM(name, tracepoint, hook, subject, at_stake)                            \
	static __always_inline int name##_body(struct bpf_raw_tracepoint_args *context);           \
	SEC("raw_tp/" tracepoint) int name(struct bpf_raw_tracepoint_args *context)                \
	{                                                                                          \
		name##_body(context);                                                              \
		leave_cue(hook, context->args[subject]);                                           \
		return 0;                                                                          \
	}                                                                                          \
	SEC("raw_tp/" tracepoint) int name##_understudy(struct bpf_raw_tracepoint_args *context)   \
	{                                                                                          \
		if (!lead_was_skipped(hook, context->args[subject]))                               \
			return 0;                                                                  \
		__sync_fetch_and_add(&shared.made_up_for[at_stake], 1);                            \
		return name##_body(context);                                                       \
	}                                                                                          \
	static __always_inline int name##_body(struct bpf_raw_tracepoint_args *context)
