/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Reporting bios when they complete. */
#include "bpf/io/block_bios.h"

#define ALL_THE_REST (~0U)

/* One completion, which gathers neighbouring shares that are alike into one record. */
struct completion {
	__u64 bio;
	__u32 bytes_left;
	__u8 status;
	bool uncounted; /* it ends a request that no record has counted yet */
	bool unseen;    /* it happened at some unknown time before now */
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
	    (__s32)(PEEK(task, min_flt) + PEEK(task, maj_flt) - tracked->fault_number) >= 0)
		return REASON_READAHEAD;
	return tracked->reason;
}

GLOBAL int report_share(struct completion *completion, const struct tracked_bio *tracked,
			const struct share *share)
{
	if (!completion || !tracked || !share || share->owner.pid == NOBODY)
		return 0;

	struct block_record *pending = &completion->pending;
	enum block_reason reason = completion->unseen ? tracked->reason : final_reason(tracked);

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
		.device_ns = completion->unseen ? 0 : MAX(now_ns - issued_ns, 1),
		.contents = tracked->contents,
	};
	completion->has_pending = true;
	completion->uncounted = false;
	return 0;
}

/*
 * Reports the first @bytes of a bio. ALL_THE_REST also forgets the bio, and takes in any pieces
 * that were split off it without a tracepoint, as RAID 0 does.
 */
GLOBAL int complete_bio(struct completion *completion, __u64 bio, __u32 bytes)
{
	struct tracked_bio *tracked = find(bio);
	bool last = bytes == ALL_THE_REST;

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

	complete_bio(completion, (__u64)bio, bytes == size ? ALL_THE_REST : bytes);
	completion->bytes_left -= bytes;
	completion->bio = (__u64)PEEK(bio, bi_next);
	return completion->bytes_left ? CONTINUE : STOP;
}
DEFINE_REPEATABLE(complete_next_bio)

/* It fires before the request advances, and again, with no bios left, after a flush. */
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
	const struct tracked_bio *tracked = find((__u64)bio);

	/* Multipath NVMe fires this early for a request's first bio; the request's own follows. */
	if (!tracked || (tracked->issued_ns && !completion.status))
		return 0;
	complete_bio(&completion, (__u64)bio, ALL_THE_REST);
	flush_pending(&completion);
	return 0;
}

GLOBAL int complete_unseen_bio(__u64 bio)
{
	const struct tracked_bio *tracked = find(bio);
	struct completion completion = { .uncounted = tracked && !tracked->merged, .unseen = true };

	complete_bio(&completion, bio, ALL_THE_REST);
	return flush_pending(&completion);
}

/* A finished request leaves its bios empty, but their memory may be in other use by now. */
static __always_inline bool is_over(const struct bio *bio, const struct tracked_bio *tracked)
{
	return (__u32)(__u64)PEEK(bio, bi_io_vec) != tracked->segments ||
	       (tracked->operation != BLOCK_FLUSH && !PEEK(bio, bi_iter.bi_size));
}

static long sweep_bio(void *map __attribute__((unused)), const __u64 *bio,
		      const struct tracked_bio *tracked, void *context __attribute__((unused)))
{
	if (is_over((const void *)*bio, tracked))
		complete_unseen_bio(*bio);
	shared.bios_need_sweep = true;
	return CONTINUE;
}

/*
 * The kernel can skip a probe, and does not always count that. The reader runs this at each tick,
 * so that a skipped completion costs a latency but no bytes.
 */
SEC("raw_tp")
int sweep_bios(void *context __attribute__((unused)))
{
	if (!shared.bios_need_sweep)
		return 0;
	shared.bios_need_sweep = false;
	bpf_for_each_map_elem(&bios, sweep_bio, NULL, 0);
	return 0;
}
