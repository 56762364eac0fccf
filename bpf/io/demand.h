/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What a thread has asked to read, as opposed to what the kernel reads ahead for it. */
#pragma once

#include "bpf/task/thread.h"

/* The offset up to which the current thread's call wants its file; ~0 if it does not say. */
__u64 demand_end(const struct thread *thread);

/*
 * For a read whose demand no call tells, as with io_uring. When the kernel reads a window ahead of
 * the reader it marks the first folio, and the window's other requests follow on from that one.
 */
int follows_readahead_mark(struct thread *thread, __u64 folio, __u32 bytes);
