/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Reading an address space back from the kernel's own tables, without locks.
 *
 * Each record is reserved first and filled second. The ring delivers in the order of reservation,
 * so the last record to cover an address was read after the last change to it.
 */
#pragma once

#include "bpf/core/name.h"
#include "bpf/core/ring.h"
#include "bpf/memory/tables/maple.h"
#include "event/memory.h"

enum readback_outcome {
	READBACK_COMPLETE,
	READBACK_RING_FULL,
	READBACK_BUSY,    /* a call is under way, and the read-back was asked to give way */
	READBACK_MM_GONE, /* the task has exited or exec'd */
};

#define GROUP_ENTRIES 16
#define HUGE_PAGES_SAMPLED 16 /* by one check; see zeros.h */

struct vma_walk {
	struct maple_cursor cursor;
	struct name name;
};

struct readback {
	struct sender sender;
	__u64 task, mm;
	__u64 position, end; /* what is left to read */
	__u64 time_ns;       /* of its records; 0 if they follow one that has the time */
	__u32 budget;        /* records that may yet be sent */
	__u32 vm_flags_seen;
	__u8 cause, outcome;
	__u8 attempts;
	__u8 huge_samples_left;
	bool takes_untouched; /* pages whose entries are not marked as accessed */
	bool gives_way;
	bool whole_holes; /* a hole at the end of the range is reported up to the next VMA */
	union {
		struct vma_walk walk;
		__u64 entries[GROUP_ENTRIES]; /* a piece of a page table */
	};
};

/* Enough for any address space; a read-back in a probe ends with its range. */
#define READBACK_UNLIMITED (1 << 22)

int send_vmas_record(struct readback *readback);
DEFINE_REPEATABLE(send_vmas_record)
int send_pages_record(struct readback *readback);
DEFINE_REPEATABLE(send_pages_record)

/* Both advance the position, and leave it at or past the end when they are complete. */
static __always_inline void read_back_vmas(struct readback *readback)
{
	REPEAT(send_vmas_record, readback, READBACK_UNLIMITED);
}

static __always_inline void read_back_pages(struct readback *readback)
{
	REPEAT(send_pages_record, readback, READBACK_UNLIMITED);
}

static __always_inline void readback_init(struct readback *readback, struct sender sender,
					  __u64 task, __u64 mm, __u8 cause)
{
	readback->sender = sender;
	readback->task = task;
	readback->mm = mm;
	readback->cause = cause;
	readback->takes_untouched = cause != CAUSE_TOUCHED;
	readback->time_ns = readback->vm_flags_seen = 0;
	readback->huge_samples_left = cause == CAUSE_AUDIT ? HUGE_PAGES_SAMPLED : 0;
	readback->gives_way = readback->whole_holes = false;
}

static __always_inline void readback_aim(struct readback *readback, __u64 start, __u64 end)
{
	readback->position = start;
	readback->end = MIN(end, shared.machine.user_limit);
	readback->budget = READBACK_UNLIMITED;
	readback->outcome = READBACK_COMPLETE;
	readback->attempts = 0;
}

/* For probes, which get no second chance: what does not fit in the ring is lost. */
static __always_inline void send_vmas(struct readback *readback, __u64 start, __u64 end)
{
	readback_aim(readback, start, end);
	read_back_vmas(readback);
	if (readback->outcome == READBACK_RING_FULL)
		count_loss(LOSS_MAPPINGS, LOSS_RING_FULL);
}

static __always_inline void send_pages(struct readback *readback, __u64 start, __u64 end)
{
	readback_aim(readback, start, end);
	read_back_pages(readback);
	if (readback->outcome == READBACK_RING_FULL)
		count_loss(LOSS_MAPPINGS, LOSS_RING_FULL);
}

/* Whether what was just read can be trusted; sets the outcome if not. */
static __always_inline bool readback_holds(struct readback *readback)
{
	if ((__u64)PEEK((struct task_struct *)readback->task, mm) != readback->mm)
		readback->outcome = READBACK_MM_GONE;
	else if (readback->gives_way && space_of(readback->mm)->calls_under_way)
		readback->outcome = READBACK_BUSY;
	return readback->outcome == READBACK_COMPLETE;
}
