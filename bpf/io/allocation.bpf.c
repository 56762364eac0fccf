/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Pages allocated and freed while a traced thread runs. The reader fetches the totals. */
#include "bpf/core/errand.h"
#include "bpf/task/thread.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__type(key, __u32);
	__type(value, struct allocation_total);
} allocations SEC(".maps");
DEFINE_ERRAND(allocations)

static __always_inline struct allocation_total *total_of_current(void)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!is_target(task->tgid))
		return NULL;

	struct sender sender = sender_of(task);
	struct allocation_total *total = bpf_map_lookup_elem(&allocations, &sender.tid);

	if (total)
		return total;

	struct allocation_total first = { 0 };

	first.pid = sender.pid;
	bpf_map_update_elem(&allocations, &sender.tid, &first, BPF_NOEXIST);
	return bpf_map_lookup_elem(&allocations, &sender.tid);
}

SEC("raw_tp/mm_page_alloc")
int on_page_alloc(struct bpf_raw_tracepoint_args *context)
{
	struct allocation_total *total = context->args[0] ? total_of_current() : NULL;

	if (total)
		__sync_fetch_and_add(&total->allocated_pages, 1ULL << (__u8)context->args[1]);
	return 0;
}

SEC("raw_tp/mm_page_free")
int on_page_free(struct bpf_raw_tracepoint_args *context)
{
	struct allocation_total *total = total_of_current();

	if (total)
		__sync_fetch_and_add(&total->freed_pages, 1ULL << (__u8)context->args[1]);
	return 0;
}
