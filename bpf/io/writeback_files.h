/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Who dirtied each file: a coarse record, for when there are too many dirty pages to know each. */
#pragma once

#include "bpf/core/name.h"
#include "bpf/io/block.h"

#define DIRTY_FILE_SLOTS 131072
/* Far longer than the kernel lets a page stay dirty. */
#define DIRTY_FILE_SECONDS 300

struct dirty_file {
	__u32 tag, second;
	struct sender dirtier; /* UNATTRIBUTED once there have been two processes */
};

/* By a hash of the contents. The latest file takes the slot. */
static struct dirty_file dirty_files[DIRTY_FILE_SLOTS];

static __always_inline struct dirty_file *dirty_file_slot(__u64 contents)
{
	return &dirty_files[(contents >> 32) % DIRTY_FILE_SLOTS];
}

/* Near enough, and cheaper than a division. */
static __always_inline __u32 seconds_now(void)
{
	return bpf_ktime_get_ns() >> 30;
}

/* @dirtier is UNATTRIBUTED for one that is no target. */
static __always_inline void note_dirty_file(__u64 contents, struct sender dirtier, bool new_chunk)
{
	struct dirty_file *file = dirty_file_slot(contents);

	if (new_chunk && file->tag != (__u32)contents)
		*file = (struct dirty_file){ .tag = contents, .dirtier = dirtier };
	if (file->tag != (__u32)contents)
		return;
	if (file->dirtier.pid != dirtier.pid)
		file->dirtier = (struct sender){ UNATTRIBUTED, 0 };
	if (new_chunk)
		file->second = seconds_now();
}

/* A file that is not in its slot may have been there. */
static __always_inline struct sender file_dirtier(__u64 contents)
{
	const struct dirty_file *file = dirty_file_slot(contents);

	if (!file->tag || seconds_now() - file->second > DIRTY_FILE_SECONDS)
		return (struct sender){ NOBODY, 0 };
	return file->tag == (__u32)contents ? file->dirtier : (struct sender){ UNATTRIBUTED, 0 };
}
