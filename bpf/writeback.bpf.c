/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Whose pages a write holds: the thread that dirtied them, or the process that they are swapped
 * from. */
#include "bpf/block.h"
#include "bpf/kernel.h"

#define CHUNK_PAGES 32
#define MAX_BIO_FOLIOS 65536
/* Set in an owner's tid once the page has been submitted. */
#define SUBMITTED (1U << 31)

struct chunk_key {
	__u64 mapping, number;
};

/* By the index of a folio's first page. A pid of 0 is no target's. */
struct chunk {
	struct sender dirtiers[CHUNK_PAGES];
};

/* Nothing tells when a dirty page is thrown away, so old chunks are left to be evicted. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 32768);
	__type(key, struct chunk_key);
	__type(value, struct chunk);
} dirty_chunks SEC(".maps");

static const struct chunk clean_chunk;

static __always_inline struct sender *dirtier_of(const struct folio *folio, bool create)
{
	__u64 index = PEEK(folio, index);
	struct chunk_key key = { (__u64)PEEK(folio, mapping), index / CHUNK_PAGES };
	struct chunk *chunk = bpf_map_lookup_elem(&dirty_chunks, &key);

	if (!chunk && create) {
		bpf_map_update_elem(&dirty_chunks, &key, &clean_chunk, BPF_NOEXIST);
		chunk = bpf_map_lookup_elem(&dirty_chunks, &key);
	}
	return chunk ? &chunk->dirtiers[index % CHUNK_PAGES] : NULL;
}

/* Fires in the task that turns a clean folio dirty. */
SEC("raw_tp/writeback_dirty_folio")
int on_dirty(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct folio *folio = (const void *)context->args[0];
	const struct thread *thread = is_target(task->tgid) ? thread_of(task, LOSS_BLOCK_IO) : NULL;

	/* A kernel thread dirties a page again when it cannot write it yet; it is still not its
	 * own. */
	if (task->flags & PF_KTHREAD)
		return 0;

	struct sender *dirtier = dirtier_of(folio, thread);

	if (dirtier)
		*dirtier = thread ? thread->id : (struct sender){ 0 };
	return 0;
}

/* The first process that can map an anonymous folio. After a fork, that may be any of the sharers.
 */
static __always_inline struct sender swapped_owner(const struct folio *folio)
{
	__u64 mapping = (__u64)PEEK(folio, mapping);
	const struct anon_vma *anon_vma = (const void *)(mapping & ~(__u64)FOLIO_MAPPING_FLAGS);

	if ((mapping & FOLIO_MAPPING_FLAGS) != FOLIO_MAPPING_ANON ||
	    !bpf_core_field_exists(anon_vma->rb_root))
		return (struct sender){ NOBODY, 0 };

	const struct anon_vma_chain *chain =
		OWNER_OF(PEEK(anon_vma, rb_root.rb_leftmost), struct anon_vma_chain, rb);
	const struct task_struct *owner = mm_owner(PEEK(PEEK(chain, vma), vm_mm));

	return owner && is_target(PEEK(owner, tgid)) ? sender_of(owner)
						     : (struct sender){ NOBODY, 0 };
}

struct page_walk {
	__u64 segment;
	__u32 segment_done, left;
	bool is_swap, is_clone, any_owned;
	struct share shares[MAX_SHARES];
};

/* A clone of pages that were submitted before is a stacked device passing them on. */
static __always_inline struct sender written_owner(const struct page_walk *walk,
						   const struct folio *folio)
{
	struct sender *dirtier = dirtier_of(folio, false);

	if (!dirtier || !dirtier->pid || (walk->is_clone && dirtier->tid & SUBMITTED))
		return (struct sender){ NOBODY, 0 };
	dirtier->tid |= SUBMITTED;
	return (struct sender){ dirtier->pid, dirtier->tid & ~SUBMITTED };
}

/* Bytes join their owner's share. Past MAX_SHARES owners, the rest are left unattributed. */
GLOBAL int add_to_share(struct page_walk *walk, __u32 pid, __u32 tid, __u32 bytes)
{
	if (!walk)
		return 0;
	walk->any_owned |= pid != NOBODY;
	for (int i = 0; i < MAX_SHARES; i++) {
		struct share *share = &walk->shares[i];

		if (!share->bytes)
			share->owner = (struct sender){ pid, tid };
		if (share->owner.pid == pid &&
		    (share->owner.tid == tid || walk->shares[MAX_SHARES - 1].bytes)) {
			share->bytes += bytes;
			break;
		}
	}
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
	struct sender owner = walk->is_swap ? swapped_owner(folio) : written_owner(walk, folio);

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
		.is_swap = tracked->reason == REASON_SWAP,
		.is_clone = PEEK(bio, bi_flags) >> BIO_CLONED_BIT & 1,
	};

	REPEAT(share_next_folio, &walk, MAX_BIO_FOLIOS);
	__builtin_memcpy(tracked->shares, walk.shares, sizeof(walk.shares));
	return walk.any_owned;
}
