/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Whose pages a write holds: the thread that dirtied them, or the process that is swapped. */
#include "bpf/io/block.h"
#include "bpf/io/descriptor.h"
#include "bpf/io/file.h"
#include "bpf/io/writeback_files.h"

#define CHUNK_PAGES 32
#define MAX_CHUNKS 32768
#define MAX_BIO_FOLIOS 65536
#define LAST_SHARE (MAX_SHARES - 1) /* its owner stays UNATTRIBUTED */
/* Set in an owner's tid once the page has been submitted. */
#define SUBMITTED (1U << 31)

struct chunk_key {
	__u64 mapping, number;
};

/* By the index of a folio's first page. A pid of 0 is no target's. */
struct chunk {
	__u64 contents; /* by which the reader knows the file */
	struct sender dirtiers[CHUNK_PAGES];
};

/* Nothing tells when a dirty page is thrown away, so old chunks are left to be evicted. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_CHUNKS);
	__type(key, struct chunk_key);
	__type(value, struct chunk);
} dirty_chunks SEC(".maps");

static const struct chunk clean_chunk;
static __u64 chunks_created;

static __always_inline struct file_place place_of(const struct folio *folio)
{
	return (struct file_place){ (__u64)PEEK(folio, mapping), folio_offset(folio) };
}

static __always_inline struct chunk_key chunk_key_of(struct file_place place)
{
	return (struct chunk_key){ place.mapping,
				   (place.offset >> settings.page_shift) / CHUNK_PAGES };
}

static __always_inline struct chunk *chunk_of(struct file_place place)
{
	struct chunk_key key = chunk_key_of(place);

	return bpf_map_lookup_elem(&dirty_chunks, &key);
}

static __always_inline struct chunk *create_chunk(struct file_place place)
{
	struct chunk_key key = chunk_key_of(place);

	chunks_created++;
	bpf_map_update_elem(&dirty_chunks, &key, &clean_chunk, BPF_NOEXIST);
	return bpf_map_lookup_elem(&dirty_chunks, &key);
}

/* The map starts to evict before it is full, as each CPU keeps free entries of its own. */
static __always_inline bool may_have_lost_chunks(void)
{
	return chunks_created > MAX_CHUNKS / 2;
}

static __always_inline struct sender *dirtier_in(struct chunk *chunk, struct file_place place)
{
	return &chunk->dirtiers[(place.offset >> settings.page_shift) % CHUNK_PAGES];
}

/* Fires in the task that turns a clean folio dirty. */
SEC("raw_tp/writeback_dirty_folio")
int on_dirty(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct folio *folio = (const void *)context->args[0];

	/* A kernel thread dirties a page again when it cannot write it yet. */
	if (task->flags & PF_KTHREAD)
		return 0;

	struct thread *thread = is_target(task->tgid) ? thread_of(task, LOSS_BLOCK_IO) : NULL;
	struct sender dirtier = thread ? thread->id : (struct sender){ UNATTRIBUTED, 0 };
	struct file_place place = place_of(folio);
	struct chunk *chunk = chunk_of(place);

	if (thread)
		__sync_fetch_and_add(&shared.dirtied_bytes, folio_bytes(folio));
	note_dirty_file(contents_of(PEEK(folio, mapping)), dirtier, thread && !chunk);
	if (thread && !chunk)
		chunk = create_chunk(place);
	if (!chunk)
		return 0;
	*dirtier_in(chunk, place) = dirtier;
	if (!thread)
		return 0;
	io_notice_call(thread);

	const struct file *file = (const void *)file_of_call(thread, true);

	chunk->contents = contents_of(file && is_overlay(file) ? PEEK(file, f_mapping)
							       : PEEK(folio, mapping));
	return 0;
}

struct page_walk {
	__u64 segment, contents;
	__u32 segment_done, left;
	bool is_swap, is_clone, by_target, any_reported;
	struct share shares[MAX_SHARES];
};

/*
 * A clone of pages that were submitted before is a stacked device passing them on. What a target
 * writes out without having been seen to dirty it may be its own from before the trace, or
 * another's.
 */
static __always_inline struct sender written_owner(struct page_walk *walk, struct file_place place)
{
	struct chunk *chunk = chunk_of(place);
	struct sender *dirtier = chunk ? dirtier_in(chunk, place) : NULL;

	if (!dirtier || !dirtier->pid) {
		struct sender guess =
			may_have_lost_chunks() && !walk->is_clone
				? file_dirtier(contents_of((const void *)place.mapping))
				: (struct sender){ NOBODY, 0 };

		return guess.pid == NOBODY && walk->by_target ? (struct sender){ UNATTRIBUTED, 0 }
							      : guess;
	}
	if (walk->is_clone && dirtier->tid & SUBMITTED)
		return (struct sender){ NOBODY, 0 };
	dirtier->tid |= SUBMITTED;
	walk->contents = chunk->contents;
	return (struct sender){ dirtier->pid, dirtier->tid & ~SUBMITTED };
}

/* When shares run short, threads join their process's, and other owners go unattributed. */
GLOBAL int add_to_share(struct page_walk *walk, __u32 pid, __u32 tid, __u32 bytes)
{
	if (!walk)
		return 0;
	walk->any_reported |= pid != NOBODY;
	for (int i = 0; i < LAST_SHARE; i++) {
		struct share *share = &walk->shares[i];

		if (!share->bytes)
			share->owner = (struct sender){ pid, tid };
		if (share->owner.pid == pid &&
		    (share->owner.tid == tid || walk->shares[LAST_SHARE - 1].bytes)) {
			share->bytes += bytes;
			return 0;
		}
	}
	if (pid != NOBODY)
		walk->shares[LAST_SHARE].bytes += bytes;
	return 0;
}

/* One segment can span several folios, if they happen to be neighbours. */
GLOBAL int share_next_folio(struct page_walk *walk)
{
	if (!walk || !walk->left)
		return STOP;

	const struct bio_vec *segment = (const void *)walk->segment;
	__u64 page_struct = bpf_core_type_size(struct page);
	__u64 offset = PEEK(segment, bv_offset) + walk->segment_done;
	__u64 page = (__u64)PEEK(segment, bv_page) + (offset >> settings.page_shift) * page_struct;
	const struct folio *folio = page_folio((const void *)page);
	__u64 into_folio =
		(page - (__u64)folio) / page_struct * PAGE_BYTES + (offset & (PAGE_BYTES - 1));
	__u32 in_segment = PEEK(segment, bv_len) - walk->segment_done;
	__u64 in_folio = folio_bytes(folio) - into_folio;
	__u32 bytes = MIN(MIN(in_folio, in_segment), walk->left);
	struct sender owner =
		walk->is_swap ? anonymous_owner(folio) : written_owner(walk, place_of(folio));

	add_to_share(walk, owner.pid, owner.tid, bytes);
	walk->left -= bytes;
	walk->segment_done += bytes;
	if (bytes == in_segment) {
		walk->segment += bpf_core_type_size(struct bio_vec);
		walk->segment_done = 0;
	}
	return bytes ? CONTINUE : STOP;
}
DEFINE_REPEATABLE(share_next_folio)

/* Compressed data has no pages to tell by, so all of it goes to whoever dirtied its start. */
GLOBAL int share_compressed(struct page_walk *walk, __u64 bio)
{
	struct file_place place = btrfs_place_of((const void *)bio);

	if (!walk)
		return 0;
	walk->contents = contents_of((const void *)place.mapping);

	struct sender owner = written_owner(walk, place);

	if (owner.pid == NOBODY)
		owner = file_dirtier(walk->contents);
	return add_to_share(walk, owner.pid, owner.tid, walk->left);
}

GLOBAL int share_written_pages(struct tracked_bio *tracked, __u64 bio_address)
{
	const struct bio *bio = (const void *)bio_address;

	if (!tracked)
		return false;

	struct page_walk walk = {
		.segment = (__u64)PEEK(bio, bi_io_vec) +
			   PEEK(bio, bi_iter.bi_idx) * (__u64)bpf_core_type_size(struct bio_vec),
		.segment_done = bio_segment_done(bio),
		.left = PEEK(bio, bi_iter.bi_size),
		.contents = tracked->contents,
		.by_target = is_target(bpf_get_current_task_btf()->tgid),
		.is_swap = tracked->reason == REASON_SWAP,
		.is_clone = PEEK(bio, bi_flags) >> BIO_CLONED_BIT & 1,
	};

	if (walk.is_swap || walk.contents)
		REPEAT(share_next_folio, &walk, MAX_BIO_FOLIOS);
	else
		share_compressed(&walk, bio_address);
	__builtin_memcpy(tracked->shares, walk.shares, sizeof(walk.shares));
	tracked->contents = walk.contents;
	return walk.any_reported;
}
