/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Following bios from submission to completion. Requests merge, split and are requeued, but each
 * byte belongs to one bio all the way, so counting by bio counts it once.
 */
#include "bpf/block.h"

#define MAX_REQUEST_BIOS 65536
#define SECTOR_SHIFT 9

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 32768);
	__type(key, __u64);
	__type(value, struct tracked_bio);
} bios SEC(".maps");

static __always_inline struct tracked_bio *find(__u64 bio)
{
	return bpf_map_lookup_elem(&bios, &bio);
}

static __always_inline void track(__u64 bio, const struct tracked_bio *tracked)
{
	if (bpf_map_update_elem(&bios, &bio, tracked, BPF_ANY))
		count_loss(LOSS_BLOCK_IO, LOSS_KERNEL_BUSY);
}

/* An entry whose completion was missed must not pass for the next bio at its address. */
static __always_inline void forget(__u64 bio)
{
	if (find(bio))
		bpf_map_delete_elem(&bios, &bio);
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

SEC("raw_tp/block_bio_queue")
int on_bio_queue(struct bpf_raw_tracepoint_args *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const struct bio *bio = (const void *)context->args[0];
	const struct block_device *device = PEEK(bio, bi_bdev);
	struct tracked_bio tracked = {
		.sector = PEEK(bio, bi_iter.bi_sector),
		.disk = PEEK(PEEK(PEEK(device, bd_disk), part0), bd_dev),
		.partition = PEEK(device, bd_dev),
		.cpu = task->thread_info.cpu,
		.operation = operation_of(bio),
	};

	/* With a bio list, a stacked device is passing on a bio that was seen above it. */
	if (PEEK(task, bio_list) || !attribute_bio(&tracked, (__u64)bio)) {
		forget((__u64)bio);
		return 0;
	}
	tracked.submitted_ns = bpf_ktime_get_ns();
	track((__u64)bio, &tracked);
	return 0;
}

/* Takes up to @bytes from the front of a share. */
static __always_inline struct share take(struct share *share, __u32 *bytes)
{
	struct share taken = { share->owner, MIN(share->bytes, *bytes) };

	share->bytes -= taken.bytes;
	*bytes -= taken.bytes;
	return taken;
}

/* The front of a bio becomes a bio of its own, which names the rest as its parent. */
SEC("raw_tp/block_split")
int on_split(struct bpf_raw_tracepoint_args *context)
{
	const struct bio *front = (const void *)context->args[0];
	__u64 parent = (__u64)PEEK(front, bi_private);
	struct tracked_bio *rest = find(parent);
	__u32 bytes = PEEK(front, bi_iter.bi_size);

	/* Without requests, the parent completes for the whole. */
	if (!PEEK(PEEK(PEEK(PEEK(front, bi_bdev), bd_disk), queue), mq_ops))
		return 0;
	if (!rest) {
		forget((__u64)front);
		return 0;
	}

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

	if (tracked)
		tracked->issued_ns = issue->now_ns = issue->now_ns ?: bpf_ktime_get_ns();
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

/* One completion, which gathers neighbouring shares that are alike into one record. */
struct completion {
	__u64 bio;
	__u32 bytes_left;
	__u8 status;
	bool uncounted; /* it ends a request that no record has counted yet */
	bool has_pending;
	struct block_record pending;
};

GLOBAL int flush_pending(struct completion *completion)
{
	if (!completion || !completion->has_pending)
		return 0;

	struct block_record *pending = &completion->pending;
	struct block_record *record = ring_reserve(sizeof(*record), PRIORITY_ACTIVITY);

	completion->has_pending = false;
	if (record) {
		*record = *pending;
		ring_submit(record);
		return 0;
	}

	struct missed_key key = { pending->header.pid, pending->disk, DESCRIPTOR_DISK,
				  pending->operation == BLOCK_WRITE };

	count_loss(LOSS_BLOCK_IO, LOSS_RING_FULL);
	return pending->operation <= BLOCK_WRITE
		       ? count_missed_io(&key, pending->counts_request, pending->bytes)
		       : 0;
}

static __always_inline enum block_reason final_reason(const struct tracked_bio *tracked)
{
	const struct task_struct *task = (const void *)tracked->faulting_task;

	if (tracked->reason == REASON_FAULT && task &&
	    PEEK(task, min_flt) + PEEK(task, maj_flt) >= tracked->fault_number)
		return REASON_READAHEAD;
	return tracked->reason;
}

GLOBAL int report_share(struct completion *completion, const struct tracked_bio *tracked,
			const struct share *share)
{
	if (!completion || !tracked || !share || share->owner.pid == NOBODY)
		return 0;

	struct block_record *pending = &completion->pending;
	enum block_reason reason = final_reason(tracked);

	if (completion->has_pending && pending->header.pid == share->owner.pid &&
	    pending->header.tid == share->owner.tid && pending->contents == tracked->contents &&
	    pending->reason == reason) {
		pending->bytes += share->bytes;
		return 0;
	}
	flush_pending(completion);

	__u64 now_ns = bpf_ktime_get_ns();
	__u64 issued_ns = tracked->issued_ns ?: tracked->submitted_ns;

	*pending = (struct block_record){
		.header = { .type = RECORD_BLOCK,
			    .cpu = tracked->cpu,
			    .pid = share->owner.pid,
			    .tid = share->owner.tid,
			    .time_ns = now_ns },
		.disk = tracked->disk,
		.partition = tracked->partition,
		.operation = tracked->operation,
		.reason = reason,
		.status = completion->status,
		.counts_request = completion->uncounted,
		.bytes = share->bytes,
		.sector = tracked->sector,
		.queue_ns = issued_ns - tracked->submitted_ns,
		.device_ns = now_ns - issued_ns,
		.contents = tracked->contents,
	};
	completion->has_pending = true;
	completion->uncounted = false;
	return 0;
}

/* Reports the first @bytes of a bio, and forgets the bio if that is the @last of it. */
GLOBAL int complete_bio(struct completion *completion, __u64 bio, __u32 bytes, bool last)
{
	struct tracked_bio *tracked = find(bio);

	if (!tracked)
		return 0;
	if (tracked->operation == BLOCK_FLUSH)
		report_share(completion, tracked, &tracked->shares[0]);
	for (int i = 0; i < MAX_SHARES; i++) {
		struct share taken = take(&tracked->shares[i], &bytes);

		if (taken.bytes)
			report_share(completion, tracked, &taken);
		tracked->sector += taken.bytes >> SECTOR_SHIFT;
	}
	if (last)
		bpf_map_delete_elem(&bios, &bio);
	return 0;
}

GLOBAL int complete_next_bio(struct completion *completion)
{
	if (!completion || !completion->bio)
		return STOP;

	const struct bio *bio = (const void *)completion->bio;
	__u32 size = PEEK(bio, bi_iter.bi_size);
	__u32 bytes = MIN(size, completion->bytes_left);

	complete_bio(completion, (__u64)bio, bytes, bytes == size);
	completion->bytes_left -= bytes;
	completion->bio = (__u64)PEEK(bio, bi_next);
	return completion->bytes_left ? CONTINUE : STOP;
}
DEFINE_REPEATABLE(complete_next_bio)

/* It fires before the request advances. A write with a flush fires again, with its bios forgotten.
 */
SEC("raw_tp/block_rq_complete")
int on_request_complete(struct bpf_raw_tracepoint_args *context)
{
	const struct request *request = (const void *)context->args[0];
	struct completion completion = {
		.bio = (__u64)PEEK(request, bio),
		.bytes_left = context->args[2],
		.status = context->args[1],
		.uncounted = (__u32)context->args[2] >= PEEK(request, __data_len),
	};

	REPEAT(complete_next_bio, &completion, MAX_REQUEST_BIOS);
	flush_pending(&completion);
	return 0;
}

/* For devices that have no requests, such as device-mapper's, and bios that fail before one. */
SEC("raw_tp/block_bio_complete")
int on_bio_complete(struct bpf_raw_tracepoint_args *context)
{
	const struct bio *bio = (const void *)context->args[1];
	struct completion completion = { .status = PEEK(bio, bi_status), .uncounted = true };

	complete_bio(&completion, (__u64)bio, ~0U, true);
	flush_pending(&completion);
	return 0;
}
