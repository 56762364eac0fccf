/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The bios under way, by their address. */
#pragma once

#include "bpf/io/block.h"

#define MAX_REQUEST_BIOS 65536

struct bio_map {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 32768);
	__type(key, __u64);
	__type(value, struct tracked_bio);
};

extern struct bio_map bios SEC(".maps");

static __always_inline struct tracked_bio *find(__u64 bio)
{
	return bpf_map_lookup_elem(&bios, &bio);
}

/* Takes up to @bytes from the front of a share. */
static __always_inline struct share take(struct share *share, __u32 *bytes)
{
	struct share taken = { share->owner, MIN(share->bytes, *bytes) };

	share->bytes -= taken.bytes;
	*bytes -= taken.bytes;
	return taken;
}

/* Reports a bio that has ended unseen, without its latency, and forgets it. */
int complete_unseen_bio(__u64 bio);
