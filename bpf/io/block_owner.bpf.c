/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Why a bio was submitted, for which file and for whom. It runs in the submitting task. */
#include "bpf/core/kernel.h"
#include "bpf/core/name.h"
#include "bpf/io/block.h"
#include "bpf/io/block_direct.h"
#include "bpf/io/demand.h"
#include "bpf/io/descriptor.h"
#include "bpf/io/file.h"
#include "bpf/io/page_cache.h"
#include "event/memory.h"

#include <linux/mman.h>

#define DISK_SLOTS 256

/* The disks that targets have used, by hash. Journal traffic on the others is none of ours. */
__u32 used_disks[DISK_SLOTS];

static __always_inline __u32 *disk_slot(__u32 disk)
{
	return &used_disks[mix(0, disk) % DISK_SLOTS];
}

static __always_inline const struct folio *first_folio(const struct bio *bio)
{
	const struct bio_vec *segment =
		(const void *)PEEK(bio, bi_io_vec) +
		PEEK(bio, bi_iter.bi_idx) * (__u64)bpf_core_type_size(struct bio_vec);
	__u64 pages_in = (PEEK(segment, bv_offset) + bio_segment_done(bio)) >> settings.page_shift;

	return page_folio((const void *)PEEK(segment, bv_page) +
			  pages_in * bpf_core_type_size(struct page));
}

#define BIO_HAS(bio, flag) (PEEK(bio, bi_opf) >> bpf_core_enum_value(enum req_flag_bits, flag) & 1)

/* A filesystem keeps its metadata in the page cache of the device that it holds. */
static __always_inline bool is_metadata(const struct bio *bio, const struct address_space *mapping)
{
	if (BIO_HAS(bio, __REQ_META))
		return true;
	return mapping && (PEEK(PEEK(mapping, host), i_mode) & S_IFMT) == S_IFBLK &&
	       PEEK(PEEK(bio, bi_bdev), bd_holder);
}

/* Whether a read into a filesystem's own buffer is for a file, which it then names. */
GLOBAL int fills_page_cache(struct tracked_bio *tracked)
{
	const struct thread *thread =
		bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL, 0);
	const struct folio *folio = thread ? folio_being_filled(thread) : NULL;

	if (tracked && folio)
		tracked->contents = contents_of(PEEK(folio, mapping));
	return folio != NULL;
}

/* What the first page says. REASON_READ stands for any read into the page cache. */
GLOBAL int classify_bio(struct tracked_bio *tracked, __u64 bio_address)
{
	const struct bio *bio = (const void *)bio_address;

	if (!tracked || tracked->operation > BLOCK_WRITE)
		return REASON_METADATA;

	const struct folio *folio = first_folio(bio);
	const struct address_space *mapping = PEEK(folio, mapping);
	/* Direct I/O uses the process's own pages, which the kernel marks as neither. */
	bool is_cache_io = tracked->operation == BLOCK_WRITE ? FOLIO_HAS(folio, PG_writeback)
							     : FOLIO_HAS(folio, PG_locked);

	/* A read from a fast device, such as zram, bypasses the swap cache. */
	if (is_cache_io && FOLIO_HAS(folio, PG_swapbacked) &&
	    (FOLIO_HAS(folio, PG_swapcache) || tracked->operation == BLOCK_READ))
		return REASON_SWAP;
	if (is_metadata(bio, (__u64)mapping & FOLIO_MAPPING_FLAGS ? NULL : mapping))
		return REASON_METADATA;
	if (!mapping && tracked->operation == BLOCK_READ && fills_page_cache(tracked))
		return REASON_READ;
	if (!mapping && tracked->operation == BLOCK_WRITE && !direct_file(bio) &&
	    btrfs_place_of(bio).mapping)
		return REASON_WRITEBACK;
	/*
	 * A filesystem's own buffer, or the zero page behind the untouched one of a direct write.
	 */
	if (!mapping)
		return BIO_HAS(bio, __REQ_IDLE) || direct_file(bio) ? REASON_DIRECT
								    : REASON_METADATA;
	if (!is_cache_io || (__u64)mapping & FOLIO_MAPPING_FLAGS)
		return REASON_DIRECT;
	tracked->contents = contents_of(mapping);
	return tracked->operation == BLOCK_WRITE ? REASON_WRITEBACK : REASON_READ;
}

GLOBAL int name_direct_file(struct tracked_bio *tracked, __u64 bio)
{
	const struct file *file = direct_file((const void *)bio);
	struct name name = { 0 };

	if (!tracked || !file)
		return 0;
	name_of_file(&name, (__u64)file, (__u64)mapped_file_path(file));
	/* The file beneath an overlay's has the same name and other contents. */
	name.key = mix(name.key, (__u64)PEEK(file, f_mapping));
	if (!name_is_known(&name))
		name_announce(&name, PRIORITY_ACTIVITY);
	tracked->contents = contents_of(PEEK(file, f_mapping));
	return 0;
}

/* The number of the fault that the thread is in, or 0. Its first read times it, if nothing has. */
static __always_inline __u64 note_fault(struct thread *thread, struct task_struct *task)
{
	const struct registers *registers = (const void *)bpf_task_pt_regs(task);
	__u64 number = task->min_flt + task->maj_flt + 1;

	if (REGISTERS_SYSCALL(registers) >= 0 || task->flags & PF_IO_WORKER)
		return 0;
	if (thread->timed_fault != number) {
		thread->timed_fault = number;
		thread->fault_began_ns = bpf_ktime_get_ns();
	}
	return number;
}

/* Why the current thread reads from @offset: a read that starts beyond its demand is readahead. */
GLOBAL int reason_to_read(const struct thread *thread, __u64 offset, bool in_fault)
{
	if (!thread)
		return REASON_READ;
	if (offset >= demand_end(thread))
		return REASON_READAHEAD;
	return in_fault || thread->call_family == FAMILY_MAPPING ? REASON_FAULT : REASON_READ;
}

GLOBAL int explain_read(struct tracked_bio *tracked, struct thread *thread, __u64 bio)
{
	if (!tracked || !thread)
		return 0;

	const struct folio *folio = first_folio((const void *)bio);
	__u64 fault_number = note_fault(thread, bpf_get_current_task_btf());

	tracked->fault_number = fault_number;
	tracked->faulting_task = fault_number ? bpf_get_current_task() : 0;
	if (tracked->reason != REASON_READ)
		return 0;
	thread->filling.is_submitted = true;
	tracked->reason = reason_to_read(
		thread, PEEK(folio, mapping) ? folio_offset(folio) : thread->filling.start,
		fault_number != 0);
	if (tracked->reason == REASON_READ && thread->call_family != FAMILY_IO &&
	    follows_readahead_mark(thread, (__u64)folio, tracked->shares[0].bytes))
		tracked->reason = REASON_READAHEAD;
	return 0;
}

SEC("raw_tp/mm_filemap_add_to_page_cache")
int on_cache_add(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = is_target(task->tgid) ? thread_of(task, LOSS_KINDS) : NULL;
	const struct folio *folio = (const void *)context->args[0];

	/* A filesystem's metadata is in the cache of its device. */
	if (!thread || PEEK(PEEK(PEEK(PEEK(folio, mapping), host), i_sb), s_magic) == BDEVFS_MAGIC)
		return 0;

	__u64 fault_number = note_fault(thread, task);

	io_notice_call(thread);
	note_filling(thread, folio);
	*wanted_slot(folio) = (struct wanted_folio){
		.folio = (__u64)folio,
		.time_ns = bpf_ktime_get_ns(),
		.faulting_task = fault_number ? bpf_get_current_task() : 0,
		.fault_number = fault_number,
		.reader = thread->id,
		.reason = reason_to_read(thread, folio_offset(folio), fault_number != 0),
	};
	return 0;
}

/* For a read that was held back. Its time in the queue runs from when it was wanted. */
GLOBAL int charge_reader(struct tracked_bio *tracked, __u64 bio_address)
{
	const struct bio *bio = (const void *)bio_address;
	const struct folio *folio = first_folio(bio);
	const struct wanted_folio *wanted = wanted_slot(folio);

	if (!tracked || wanted->folio != (__u64)folio)
		return false;
	tracked->shares[0] = (struct share){ wanted->reader, PEEK(bio, bi_iter.bi_size) };
	tracked->reason = wanted->reason;
	tracked->faulting_task = wanted->faulting_task;
	tracked->fault_number = wanted->fault_number;
	tracked->submitted_ns = wanted->time_ns;
	return true;
}

static __always_inline bool charge_submitter(struct tracked_bio *tracked, const struct bio *bio,
					     struct task_struct *task)
{
	struct thread *thread = thread_of(task, LOSS_BLOCK_IO);

	if (!thread)
		return false;
	tracked->shares[0] = (struct share){ thread->id, PEEK(bio, bi_iter.bi_size) };
	io_notice_call(thread);

	const struct file *file =
		(const void *)file_of_call(thread, tracked->operation == BLOCK_WRITE);

	/* A call's file has been named already; AIO and io_uring make no such call. */
	if (file && (tracked->reason == REASON_DIRECT || (tracked->contents && is_overlay(file))))
		tracked->contents = contents_of(PEEK(file, f_mapping));
	else if (tracked->reason == REASON_DIRECT)
		name_direct_file(tracked, (__u64)bio);
	if (tracked->reason != REASON_DIRECT && tracked->operation == BLOCK_READ)
		explain_read(tracked, thread, (__u64)bio);
	return true;
}

/* A cgroup's limit delays a bio until a kernel thread submits it; its buffer tells whose it is. */
static __always_inline bool charge_buffer_owner(struct tracked_bio *tracked, const struct bio *bio)
{
	tracked->shares[0] =
		(struct share){ anonymous_owner(first_folio(bio)), PEEK(bio, bi_iter.bi_size) };
	if (tracked->shares[0].owner.pid == NOBODY)
		return false;
	name_direct_file(tracked, (__u64)bio);
	return true;
}

static __always_inline bool find_owners(struct tracked_bio *tracked, const struct bio *bio)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (tracked->operation == BLOCK_WRITE &&
	    (tracked->reason == REASON_WRITEBACK || tracked->reason == REASON_SWAP))
		return share_written_pages(tracked, (__u64)bio);
	if (is_target(task->tgid))
		return charge_submitter(tracked, bio, task);
	/* A clone in a kernel thread is a stacked device passing on what was counted above it. */
	if (!(task->flags & PF_KTHREAD) || PEEK(bio, bi_flags) >> BIO_CLONED_BIT & 1)
		return false;
	if (tracked->reason == REASON_DIRECT)
		return charge_buffer_owner(tracked, bio);
	if (tracked->reason == REASON_READ)
		return charge_reader(tracked, (__u64)bio);
	if (tracked->reason != REASON_METADATA || *disk_slot(tracked->disk) != tracked->disk)
		return false;
	tracked->shares[0] = (struct share){ { UNATTRIBUTED, 0 }, PEEK(bio, bi_iter.bi_size) };
	return true;
}

/* A device such as md passes its members what was counted above them, even in a target's time. */
static __always_inline bool is_passed_down(const struct bio *bio)
{
	const struct kernfs_node *holders = PEEK(PEEK(PEEK(bio, bi_bdev), bd_holder_dir), sd);

	return PEEK(holders, dir.children.rb_node) &&
	       (PEEK(bio, bi_flags) >> BIO_CLONED_BIT & 1 || !direct_file(bio));
}

GLOBAL int attribute_bio(struct tracked_bio *tracked, __u64 bio)
{
	if (!tracked || is_passed_down((const void *)bio))
		return false;
	tracked->reason = classify_bio(tracked, bio);
	if (!find_owners(tracked, (const void *)bio))
		return false;
	*disk_slot(tracked->disk) = tracked->disk;
	return true;
}
