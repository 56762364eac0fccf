/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Reading the kernel's memory, with each difference between kernels behind one accessor. They test
 * for fields, never for versions; scripts/lint allows such tests nowhere else.
 */
#pragma once

#include "bpf/core/common.h"

#include <linux/magic.h>

/*
 * peek() reads 1, 2, 4 or 8 bytes of kernel memory; an unreadable address gives 0. From 6.2 that
 * can be a plain load, many times cheaper than the helper. The probes are compiled each way, as the
 * verifier takes its time over code that never runs too.
 */
#ifdef DIRECT_LOADS
extern void *bpf_rdonly_cast(const void *object, __u32 type) __ksym;

static __always_inline __u64 peek(const void *address, const __u32 size)
{
	const void *source = bpf_rdonly_cast(address, bpf_core_type_id_kernel(struct range));

	return size == 8   ? *(const volatile __u64 *)source
	       : size == 4 ? *(const volatile __u32 *)source
	       : size == 2 ? *(const volatile __u16 *)source
			   : *(const volatile __u8 *)source;
}
#else
static __always_inline __u64 peek(const void *address, const __u32 size)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, size, address);
	return value;
}
#endif

#define PEEK(object, field)                                                                        \
	((typeof((object)->field))peek(&(object)->field, sizeof(typeof((object)->field))))

static __always_inline __u64 peek_word(__u64 address)
{
	return peek((const void *)address, sizeof(__u64));
}

/* The object that holds @pointer as its @field. */
#define OWNER_OF(pointer, type, field)                                                             \
	((type *)((__u64)(pointer) - bpf_core_field_offset(((type *)0)->field)))

/* Gone in 6.2, when the resident size became a per-CPU counter. */
static __always_inline long task_unflushed_rss(const struct task_struct *task)
{
	if (!bpf_core_field_exists(task->rss_stat))
		return 0;
	/* File, anonymous and shared pages; the third counter is swap. */
	return PEEK(task, rss_stat.count[0]) + PEEK(task, rss_stat.count[1]) +
	       PEEK(task, rss_stat.count[3]);
}

static __always_inline long rss_counter(const struct mm_struct *mm, const int member)
{
	const struct mm_struct___atomic_rss *old = (const void *)mm;

	if (bpf_core_type_exists(struct mm_rss_stat))
		return (long)peek_word((__u64)&old->rss_stat + member * sizeof(long));
	return PEEK((const struct percpu_counter *)((__u64)mm->rss_stat +
						    member * (__u64)bpf_core_type_size(
								     struct percpu_counter)),
		    count);
}

/* Without what each CPU or, before 6.2, each thread has yet to add. */
static __always_inline __u64 mm_resident_pages(const struct mm_struct *mm)
{
	long pages = rss_counter(mm, 0) + rss_counter(mm, 1) + rss_counter(mm, 3);

	return MAX(pages, 0);
}

/* Before 6.2 a thread keeps the pages of up to 64 faults to itself, and each can map 16. */
static __always_inline __u64 most_rss_held_back_by_others(const struct task_struct *task)
{
	if (!bpf_core_field_exists(task->rss_stat))
		return 0;
	return (PEEK(PEEK(task, signal), nr_threads) - 1) * 64ULL * 16;
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): within libbpf's macro */
/* Its new address space is then one that the reader has yet to hear of. */
static __always_inline bool task_is_in_exec(const struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD(task, in_execve);
}

/* Whether pressure accounting counts it as waiting for memory. Needs CONFIG_PSI. */
static __always_inline bool task_is_stalled(const struct task_struct *task)
{
	return bpf_core_field_exists(task->psi_flags) && BPF_CORE_READ_BITFIELD(task, in_memstall);
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

/* These need CONFIG_TASK_IO_ACCOUNTING and CONFIG_TASK_XACCT. */
static __always_inline bool has_io_accounting(void)
{
	const struct task_io_accounting *none = NULL;

	return bpf_core_field_exists(none->read_bytes) && bpf_core_field_exists(none->rchar);
}

/* It grows with each NUMA hinting fault. Needs CONFIG_NUMA_BALANCING. */
static __always_inline __u64 numa_hint_stamp(const struct task_struct *task)
{
	if (!bpf_core_field_exists(task->numa_faults) || !task->numa_faults)
		return 0;
	return ((__u64)task->numa_scan_seq << 40) + task->numa_faults_locality[0] +
	       task->numa_faults_locality[1];
}

/* The name that its exporter or user gave a dma-buf, or NULL. */
static __always_inline const char *dma_buf_name(const struct dentry *dentry)
{
	return bpf_core_type_exists(struct dma_buf)
		       ? PEEK((const struct dma_buf *)PEEK(dentry, d_fsdata), name)
		       : NULL;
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

static __always_inline __u64 folio_offset(const struct folio *folio)
{
	return PEEK(folio, index) << settings.page_shift;
}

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

/* Where the kernel has such a structure, the kiocb of the one that may hold @bio; else NULL. */
static __always_inline const struct kiocb *iomap_request_around(const struct bio *bio)
{
	if (!bpf_core_type_exists(struct iomap_dio_simple))
		return NULL;
	return PEEK(OWNER_OF(bio, struct iomap_dio_simple, bio), iocb);
}

static __always_inline const struct kiocb *device_request_around(const struct bio *bio)
{
	if (!bpf_core_type_exists(struct blkdev_dio))
		return NULL;
	return PEEK(OWNER_OF(bio, struct blkdev_dio, bio), iocb);
}

struct file_place {
	__u64 mapping, offset; /* the mapping is 0 for none */
};

/* Any bio can be given as btrfs's, so @inode may be no inode at all. */
static __always_inline struct file_place place_if_btrfs(const struct inode *inode, __u64 offset)
{
	if (PEEK(PEEK(inode, i_sb), s_magic) != BTRFS_SUPER_MAGIC)
		return (struct file_place){ 0 };
	return (struct file_place){ (__u64)PEEK(inode, i_mapping), offset };
}

/* Where the data of a bio of btrfs belongs, which its pages do not say if it is compressed. */
static __always_inline struct file_place btrfs_place_of(const struct bio *bio)
{
	const struct btrfs_bio *outer = NULL;
	const struct compressed_bio *old = NULL;

	if (bpf_core_field_exists(outer->inode)) {
		outer = OWNER_OF(bio, struct btrfs_bio, bio);
		return place_if_btrfs(&PEEK(outer, inode)->vfs_inode, PEEK(outer, file_offset));
	}
	if (!bpf_core_field_exists(old->inode))
		return (struct file_place){ 0 };
	old = PEEK(OWNER_OF(bio, struct btrfs_bio___without_inode, bio), private);
	return place_if_btrfs(PEEK(old, inode), PEEK(old, start));
}

/* The first address space that can map its pages, or NULL if the tree has another form. */
static __always_inline const struct mm_struct *anon_vma_first_mm(const struct anon_vma *anon_vma)
{
	if (!bpf_core_field_exists(anon_vma->rb_root))
		return NULL;

	const struct anon_vma_chain *chain =
		OWNER_OF(PEEK(anon_vma, rb_root.rb_leftmost), struct anon_vma_chain, rb);

	return PEEK(PEEK(chain, vma), vm_mm);
}

/* S_IFREG and so on. An eventfd and its kin, which pose as regular files from 6.15, have 0. */
static __always_inline __u32 file_type(const struct file *file)
{
	const struct inode *inode = PEEK(file, f_inode);
	__u32 type = PEEK(inode, i_mode) & S_IFMT;

	return type == S_IFREG && PEEK(PEEK(inode, i_sb), s_magic) == ANON_INODE_FS_MAGIC ? 0
											  : type;
}

/* These can be modules, or left out. */
static __always_inline bool has_unix_sockets(void)
{
	return bpf_core_field_exists(((struct unix_sock *)0)->addr);
}

static __always_inline bool has_ipv6(void)
{
	return bpf_core_field_exists(((struct sock_common *)0)->skc_v6_daddr);
}

/*
 * 1 or 0. In 6.10 arm64 moved the mark of a PROT_NONE page from bit 58 of its entry, and the swap
 * type with it. BTF cannot tell, so this goes by an example.
 */
static __always_inline __u64 arm64_has_old_entries(void)
{
	return shared.machine.protected_entry >> 58 & 1;
}

/* By the lock's first byte. A real-time kernel's lock keeps its owner elsewhere, and seems free. */
static __always_inline bool task_is_locked(const struct task_struct *task)
{
	return peek((const void *)task + bpf_core_field_offset(task->alloc_lock), 1);
}

/*
 * From 6.13 a uprobe's program has its stack in a buffer for each CPU, yet it can be preempted and
 * run again there, which wrecks both runs. One with a tail call, even a dead one, keeps its own.
 */
static __always_inline void keep_own_stack(void *context)
{
	if (!settings.page_shift)
		bpf_tail_call(context, NULL, 0);
}
