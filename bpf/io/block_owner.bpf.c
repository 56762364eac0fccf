/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Why a bio was submitted, for which file and for whom. It runs in the submitting task. */
#include "bpf/core/kernel.h"
#include "bpf/core/name.h"
#include "bpf/io/block.h"
#include "bpf/io/block_direct.h"
#include "bpf/io/descriptor.h"
#include "bpf/io/file.h"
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

	if (is_cache_io && FOLIO_HAS(folio, PG_swapbacked) && FOLIO_HAS(folio, PG_swapcache))
		return REASON_SWAP;
	if (is_metadata(bio, (__u64)mapping & FOLIO_MAPPING_FLAGS ? NULL : mapping))
		return REASON_METADATA;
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

/* Whether a read of the page cache lies wholly beyond what the thread's system call asked for. */
static __always_inline bool is_beyond_demand(const struct thread *thread, const struct bio *bio)
{
	const __u64 *arguments = thread->call.arguments;
	__u64 first_byte = PEEK(first_folio(bio), index) << settings.page_shift;

	if (thread->call_family == FAMILY_MAPPING)
		return thread->call.which == MAP_CALL_MADVISE && arguments[2] == MADV_WILLNEED;
	if (thread->call_family != FAMILY_IO)
		return false;
	if (thread->call.which == IO_CALL_PREAD64)
		return first_byte >= arguments[3] + arguments[2];
	return thread->call.which == IO_CALL_READ &&
	       first_byte >= PEEK((const struct file *)thread->call_memo, f_pos) + arguments[2];
}

/* The first read of a fault also times it, if its start was not sampled. */
static __always_inline void note_fault(struct tracked_bio *tracked, struct thread *thread,
				       const struct task_struct *task)
{
	tracked->faulting_task = bpf_get_current_task();
	tracked->fault_number = task->min_flt + task->maj_flt + 1;
	if (thread->timed_fault != tracked->fault_number) {
		thread->timed_fault = tracked->fault_number;
		thread->fault_began_ns = bpf_ktime_get_ns();
	}
}

GLOBAL int explain_read(struct tracked_bio *tracked, struct thread *thread, __u64 bio)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct registers *registers = (const void *)bpf_task_pt_regs(task);

	if (!tracked || !thread)
		return 0;

	bool in_fault = REGISTERS_SYSCALL(registers) < 0 && !(task->flags & PF_IO_WORKER);

	if (in_fault)
		note_fault(tracked, thread, task);
	if (tracked->reason != REASON_READ)
		return 0;
	if (is_beyond_demand(thread, (const void *)bio))
		tracked->reason = REASON_READAHEAD;
	else if (in_fault || thread->call_family == FAMILY_MAPPING)
		tracked->reason = REASON_FAULT;
	return 0;
}

static __always_inline bool charge_submitter(struct tracked_bio *tracked, const struct bio *bio,
					     struct task_struct *task)
{
	struct thread *thread = thread_of(task, LOSS_BLOCK_IO);

	if (!thread)
		return false;
	tracked->shares[0] = (struct share){ thread->id, PEEK(bio, bi_iter.bi_size) };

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
	if (tracked->reason != REASON_METADATA || *disk_slot(tracked->disk) != tracked->disk)
		return false;
	tracked->shares[0] = (struct share){ { UNATTRIBUTED, 0 }, PEEK(bio, bi_iter.bi_size) };
	return true;
}

GLOBAL int attribute_bio(struct tracked_bio *tracked, __u64 bio)
{
	if (!tracked)
		return false;
	tracked->reason = classify_bio(tracked, bio);
	if (!find_owners(tracked, (const void *)bio))
		return false;
	*disk_slot(tracked->disk) = tracked->disk;
	return true;
}
