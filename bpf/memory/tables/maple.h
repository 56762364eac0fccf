/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Looking up addresses in a maple tree of VMAs while it may be changing. */
#pragma once

#include "bpf/core/kernel.h"

/* One slot of a leaf: a VMA or a hole. Zero it to start from the root. */
struct maple_cursor {
	__u64 node, node_last;
	__u64 first, last; /* the slot's addresses, inclusive */
	__u64 entry;       /* the VMA, or 0 in a hole */
	__u32 slot;
};

/*
 * Moves to the slot that holds @address, which is cheap if that is the next one. Returns 0 if a
 * writer got in the way; the cursor is then back at the root.
 */
int maple_seek(struct maple_cursor *cursor, __u64 mm, __u64 address);

/* The VMA that holds @address, with its bounds in the cursor, or NULL. */
static __always_inline const struct vm_area_struct *find_vma(struct maple_cursor *cursor, __u64 mm,
							     __u64 address)
{
	*cursor = (struct maple_cursor){ 0 };
	return maple_seek(cursor, mm, address) ? (const void *)cursor->entry : NULL;
}
