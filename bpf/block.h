/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Block I/O. A bio's owners are settled when it is submitted, and reported when it completes. */
#pragma once

#include "bpf/thread.h"
#include "event/io.h"

#define MAX_SHARES 4
/* A share of no target's, which is passed over. */
#define NOBODY ((__u32)-1)

struct share {
	struct sender owner;
	__u32 bytes;
};

struct tracked_bio {
	__u64 submitted_ns, issued_ns;
	__u64 sector;
	__u64 contents;
	/* With REASON_FAULT: it was readahead unless this task is still in this fault at the end.
	 */
	__u64 faulting_task, fault_number;
	__u32 disk, partition;
	__u16 cpu;
	__u8 operation, reason;
	struct share shares[MAX_SHARES]; /* in the order of the bio's bytes */
};

/* Sets the reason, the file and the shares. Returns 0 if the bio is no concern of the targets. */
int attribute_bio(struct tracked_bio *tracked, __u64 bio);

/* Shares a write out among those whose pages it holds. Returns 0 if none is a target's. */
int share_written_pages(struct tracked_bio *tracked, __u64 bio);
