/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Who dirtied each file: a coarse record, for when there are too many dirty pages to know each. */
#pragma once

#include "bpf/core/name.h"
#include "bpf/io/block.h"

#define DIRTY_FILE_SLOTS 131072
#define DIRTY_FILE_WAYS 16
/* Far longer than the kernel lets a page stay dirty. */
#define DIRTY_FILE_SECONDS 300

struct dirty_file {
	__u32 tag, second;
	struct sender dirtier; /* UNATTRIBUTED once there have been two processes */
};

/* A hash of the contents picks a set of slots, which fill in order. */
static struct dirty_file dirty_files[DIRTY_FILE_SLOTS];

/* The file's slot, or else the one that it would take: a free one, or the oldest of its set. */
GLOBAL __u64 find_dirty_file(__u64 contents)
{
	__u64 first = (contents >> 32) % (DIRTY_FILE_SLOTS / DIRTY_FILE_WAYS) * DIRTY_FILE_WAYS;
	__u64 oldest = ~0ULL; /* its second and then its way, so that one comparison finds both */

	for (__u64 way = 0; way < DIRTY_FILE_WAYS; way++) {
		const struct dirty_file *file =
			&dirty_files[at_most(first + way, DIRTY_FILE_SLOTS - 1)];

		if (!file->tag || file->tag == (__u32)contents)
			return first + way;
		oldest = MIN(oldest, (__u64)file->second * DIRTY_FILE_WAYS + way);
	}
	return first + oldest % DIRTY_FILE_WAYS;
}

static __always_inline struct dirty_file *dirty_file_slot(__u64 contents)
{
	return &dirty_files[at_most(find_dirty_file(contents), DIRTY_FILE_SLOTS - 1)];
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

/* A file that is not in its set, which is full of recent ones, may have been there. */
static __always_inline struct sender file_dirtier(__u64 contents)
{
	const struct dirty_file *file = dirty_file_slot(contents);

	if (!file->tag || seconds_now() - file->second > DIRTY_FILE_SECONDS)
		return (struct sender){ NOBODY, 0 };
	return file->tag == (__u32)contents ? file->dirtier : (struct sender){ UNATTRIBUTED, 0 };
}
