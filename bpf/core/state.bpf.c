/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The state that all probes share. */
#include "bpf/core/errand.h"
#include "bpf/core/ring.h"
#include "bpf/core/understudy.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct settings settings;
struct shared_state shared SEC(".data.shared"); /* a map of its own, for bpf/calls/ to reuse */

struct ring_map ring SEC(".maps");
struct cue_map cues SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 8192);
	__type(key, struct missed_key);
	__type(value, struct missed_total);
} missed_io SEC(".maps");
DEFINE_ERRAND(missed_io)

GLOBAL int count_missed_io(const struct missed_key *key, __u64 count, __u64 bytes)
{
	struct missed_total none = { 0 };

	if (!key)
		return 0;

	struct missed_key copy = *key; /* 6.1 takes a key only from the stack or a map */

	bpf_map_update_elem(&missed_io, &copy, &none, BPF_NOEXIST);

	struct missed_total *total = bpf_map_lookup_elem(&missed_io, &copy);

	if (total) {
		__sync_fetch_and_add(&total->count, count);
		__sync_fetch_and_add(&total->bytes, bytes);
	}
	return 0;
}
