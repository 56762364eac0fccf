/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Sending records. Their order in the ring is the order in which they were reserved. */
#pragma once

#include "bpf/core/kernel.h"

struct ring_map {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096); /* set before loading */
};

extern struct ring_map ring SEC(".maps");

/* Whom a record is about. */
struct sender {
	__u32 pid, tid;
};

static __always_inline void count_loss(enum loss_kind kind, enum loss_cause cause)
{
	__sync_fetch_and_add(&shared.lost[kind][cause], 1);
}

/* Has the next record to be submitted wake the reader. That costs an interrupt, so it is rare. */
static __always_inline void ring_wake_reader(void)
{
	if (shared.reader == READER_ON_TIMER)
		shared.reader = READER_WANTED;
}

static __always_inline bool ring_has_room(__u64 size, enum priority priority)
{
	__u64 backlog = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) + size;

	if (backlog >= settings.wake_bytes)
		ring_wake_reader();
	return backlog <= shared.backlog_limit[priority];
}

/*
 * NULL if the ring is too full for @priority. Test the result exactly once: the 6.1 verifier takes
 * a second test for a path on which the record is never submitted.
 */
static __always_inline void *ring_reserve(const __u64 size, enum priority priority)
{
	return ring_has_room(size, priority) ? bpf_ringbuf_reserve(&ring, size, 0) : NULL;
}

static __always_inline void record_begin(void *record, enum record_type type, struct sender sender)
{
	*(struct record *)record =
		(struct record){ .type = type, .pid = sender.pid, .tid = sender.tid };
}

static __always_inline void ring_submit(void *record)
{
	bool wake = shared.reader == READER_WANTED;

	if (wake)
		shared.reader = READER_WOKEN;
	bpf_ringbuf_submit(record, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline void ring_discard(void *record)
{
	bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
}

/* Adds lost I/O to the totals that the reader fetches. @disk is 0 for a system call. */
int count_missed_io(const struct missed_key *key, __u64 count, __u64 bytes);
