/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Each difference between kernels, behind one accessor. They test for fields, never for versions.
 */
#pragma once

#include "bpf/core/common.h"

#define OVERLAYFS_SUPER_MAGIC 0x794c7630

/* Gone in 6.2, when the resident size became a per-CPU counter. */
static __always_inline long task_unflushed_rss(const struct task_struct *task)
{
	if (!bpf_core_field_exists(task->rss_stat))
		return 0;
	/* File, anonymous and shared pages; the third counter is swap. */
	return PEEK(task, rss_stat.count[0]) + PEEK(task, rss_stat.count[1]) +
	       PEEK(task, rss_stat.count[3]);
}

/* Needs CONFIG_ANON_VMA_NAME. Before 6.2 the field shares its place with one that files use. */
static __always_inline const char *vma_anon_name(const struct vm_area_struct *vma, bool has_file)
{
	if (!bpf_core_field_exists(vma->anon_name))
		return NULL;
	if (has_file && bpf_core_field_offset(vma->anon_name) == bpf_core_field_offset(vma->shared))
		return NULL;

	const struct anon_vma_name *name = PEEK(vma, anon_name);

	return name ? name->name : NULL;
}

/* Until 6.2 this is an array, whose second pointer is for software events. */
static __always_inline bool task_has_perf_events(const struct task_struct *task)
{
	const struct task_struct___one_context *recent = (const void *)task;

	if (bpf_core_field_exists(recent->perf_event_ctxp))
		return PEEK(recent, perf_event_ctxp);
	return PEEK(task, perf_event_ctxp[1]);
}

/* Needs CONFIG_MEMCG. */
static __always_inline struct task_struct *mm_owner(const struct mm_struct *mm)
{
	return bpf_core_field_exists(mm->owner) ? PEEK(mm, owner) : NULL;
}

/*
 * From 6.7, a file that overlayfs maps has the lower path, and keeps the one that users know just
 * after itself. The flag that says so moves between releases, so look for an overlay path there.
 */
static __always_inline const struct path *mapped_file_path(const struct file *file)
{
	const struct backing_file *backing = (const void *)file;

	if (bpf_core_field_exists(backing->user_path)) {
		const struct super_block *filesystem = PEEK(PEEK(backing, user_path.dentry), d_sb);

		if (PEEK(filesystem, s_magic) == OVERLAYFS_SUPER_MAGIC &&
		    PEEK(PEEK(backing, user_path.mnt), mnt_sb) == filesystem)
			return &backing->user_path;
	}
	return &file->f_path;
}

/*
 * A tail page's second word has its low bit set. It holds the head's address or, since it was
 * renamed compound_info, may hold a mask that gives it.
 */
static __always_inline const struct folio *page_folio(const struct page *page)
{
	__u64 word = peek_word((__u64)page + sizeof(long));

	if (!(word & 1))
		return (const void *)page;
	return (const void *)(word >> 32 == 0xffffffff ? (__u64)page & word : word - 1);
}

static __always_inline __u64 top_table_of(__u64 mm)
{
	return (__u64)PEEK((const struct mm_struct *)mm, pgd);
}

static __always_inline const struct page *page_at(__u64 physical)
{
	return (const void *)(shared.machine.page_structs +
			      (physical >> settings.page_shift) * bpf_core_type_size(struct page));
}

/* Whether a file or an anonymous mapping owns the folio that starts at @physical. */
static __always_inline bool frame_has_owner(__u64 physical)
{
	return PEEK((const struct folio *)page_at(physical), mapping);
}

/* The flags are always the first word, whatever type wraps them. */
#define FOLIO_HAS(folio, flag)                                                                     \
	(peek_word((__u64)(folio)) >> bpf_core_enum_value(enum pageflags, flag) & 1)

/* The order moved into the second page's flags in 6.6. */
static __always_inline __u64 folio_bytes(const struct folio *folio)
{
	if (!FOLIO_HAS(folio, PG_head))
		return PAGE_BYTES;
	if (bpf_core_field_exists(folio->_folio_order))
		return PAGE_BYTES << (PEEK(folio, _folio_order) & 0x1f);
	return PAGE_BYTES << (PEEK(folio, _flags_1) & 0x1f);
}

/* How far a bio has come in its current segment; 7.3 has the second name. */
static __always_inline __u32 bio_segment_done(const struct bio *bio)
{
	if (bpf_core_field_exists(bio->bi_iter.bi_bvec_done))
		return PEEK(bio, bi_iter.bi_bvec_done);
	return PEEK(bio, bi_iter.bi_offset);
}
