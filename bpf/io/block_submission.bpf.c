/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Following bios from submission to issue. Requests merge, split and are requeued, but each
 * byte belongs to one bio all the way, so counting by bio counts it once.
 */
#include "bpf/core/understudy.h"
#include "bpf/io/block_bios.h"
#include "bpf/memory/wait.h"

struct bio_map bios SEC(".maps");

static __always_inline void track(__u64 bio, struct tracked_bio *tracked)
{
	tracked->segments = (__u64)PEEK((const struct bio *)bio, bi_io_vec);
	if (bpf_map_update_elem(&bios, &bio, tracked, BPF_ANY))
		count_loss(LOSS_BLOCK_IO, LOSS_KERNEL_BUSY);
	if (!shared.bios_need_sweep)
		shared.bios_need_sweep = true;
}

/* An entry whose completion was missed must not pass for the next bio at its address. */
static __always_inline void forget(__u64 bio)
{
	if (find(bio))
		complete_unseen_bio(bio);
}

static __always_inline enum block_operation operation_of(const struct bio *bio)
{
	__u32 operation = PEEK(bio, bi_opf) & REQ_OP_MASK;

	if (operation == REQ_OP_READ)
		return BLOCK_READ;
	if (operation == REQ_OP_WRITE)
		return PEEK(bio, bi_iter.bi_size) ? BLOCK_WRITE : BLOCK_FLUSH;
	return operation == REQ_OP_FLUSH ? BLOCK_FLUSH : BLOCK_DISCARD;
}

UNDERSTUDIED_PROGRAM(on_bio_queue, "block_bio_queue", HOOK_BIO_QUEUE, 0, LOSS_BLOCK_IO)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct bio *bio = (const void *)context->args[0];
	const struct block_device *device = PEEK(bio, bi_bdev);
	struct tracked_bio tracked = {
		.sector = PEEK(bio, bi_iter.bi_sector),
		.disk = PEEK(PEEK(PEEK(device, bd_disk), part0), bd_dev),
		.partition = PEEK(device, bd_dev),
		.cpu = task->thread_info.cpu,
		.operation = operation_of(bio),
	};

	forget((__u64)bio);
	if (tracked.operation == BLOCK_READ)
		notice_read_wait(task);
	/* With a bio list, a stacked device is passing on a bio that was seen above it. */
	if (PEEK(task, bio_list) || !attribute_bio(&tracked, (__u64)bio))
		return 0;
	tracked.submitted_ns = tracked.submitted_ns ?: bpf_ktime_get_ns();
	track((__u64)bio, &tracked);
	return 0;
}

/* The front of a bio becomes a bio of its own, which names the rest as its parent. */
UNDERSTUDIED_PROGRAM(on_split, "block_split", HOOK_SPLIT, 0, LOSS_BLOCK_IO)
{
	const struct bio *front = (const void *)context->args[0];
	__u64 parent = (__u64)PEEK(front, bi_private);
	struct tracked_bio *rest = find(parent);
	__u32 bytes = PEEK(front, bi_iter.bi_size);

	/* Device-mapper passes the original as the "front", and completes that for the whole. */
	if (!PEEK(PEEK(PEEK(PEEK(front, bi_bdev), bd_disk), queue), mq_ops) && find((__u64)front))
		return 0;
	forget((__u64)front);
	if (!rest)
		return 0;

	struct tracked_bio tracked = *rest;

	rest->sector += bytes >> SECTOR_SHIFT;
	for (int i = 0; i < MAX_SHARES; i++)
		tracked.shares[i] = take(&rest->shares[i], &bytes);
	track((__u64)front, &tracked);
	return 0;
}

struct issue {
	__u64 bio, now_ns;
};

GLOBAL int stamp_next_bio(struct issue *issue)
{
	if (!issue || !issue->bio)
		return STOP;

	struct tracked_bio *tracked = find(issue->bio);

	if (tracked) {
		tracked->merged = issue->now_ns;
		tracked->issued_ns = issue->now_ns = issue->now_ns ?: bpf_ktime_get_ns();
	}
	issue->bio = (__u64)PEEK((const struct bio *)issue->bio, bi_next);
	return CONTINUE;
}
DEFINE_REPEATABLE(stamp_next_bio)

/* A requeued request is issued again, and the later time stands. */
SEC("raw_tp/block_rq_issue")
int on_request_issue(struct bpf_raw_tracepoint_args *context)
{
	struct issue issue = { .bio = (__u64)PEEK((const struct request *)context->args[0], bio) };

	REPEAT(stamp_next_bio, &issue, MAX_REQUEST_BIOS);
	return 0;
}
