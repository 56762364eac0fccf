/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Block I/O. A bio's owners are settled when it is submitted, and reported when it completes. */
#pragma once

#include "bpf/core/kernel.h"
#include "bpf/task/thread.h"
#include "event/io.h"

#define MAX_SHARES 8
/* A share of no target's, which is passed over. */
#define NOBODY ((__u32) - 1)
/* One that is reported without an owner. */
#define UNATTRIBUTED 0

struct share {
	struct sender owner;
	__u32 bytes;
};

/* One is built on the stack, and on Linux 6.1 a larger one would leave too little of that. */
struct tracked_bio {
	__u64 submitted_ns, issued_ns;
	__u64 sector;
	__u64 contents;
	/* A REASON_FAULT was readahead, unless this task is still in this fault at the end. */
	__u64 faulting_task;
	__u32 fault_number; /* the low half */
	__u32 segments;     /* the same of its bi_io_vec, to tell it from what takes its place */
	__u32 disk, partition;
	__u16 cpu;
	__u8 operation, reason;
	bool merged;                     /* another tracked bio comes before it in its request */
	struct share shares[MAX_SHARES]; /* in the order of the bio's bytes */
};

/* The first process that can map an anonymous folio; after a fork, any of the sharers. */
static __always_inline struct sender anonymous_owner(const struct folio *folio)
{
	__u64 mapping = (__u64)PEEK(folio, mapping);
	const struct anon_vma *anon_vma = (const void *)(mapping & ~(__u64)FOLIO_MAPPING_FLAGS);

	if ((mapping & FOLIO_MAPPING_FLAGS) != FOLIO_MAPPING_ANON)
		return (struct sender){ NOBODY, 0 };

	const struct task_struct *owner = mm_owner(anon_vma_first_mm(anon_vma));

	return owner && is_target(PEEK(owner, tgid)) ? sender_of(owner)
						     : (struct sender){ NOBODY, 0 };
}

/* Sets the reason, the file and the shares. Returns 0 if the bio is no concern of the targets. */
int attribute_bio(struct tracked_bio *tracked, __u64 bio);

/* Shares a write out among those whose pages it holds. Returns 0 if none is to be reported. */
int share_written_pages(struct tracked_bio *tracked, __u64 bio);
