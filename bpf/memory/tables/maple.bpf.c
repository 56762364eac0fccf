/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/memory/tables/maple.h"

/* A pointer to a node carries the node's type in its low byte. */
#define NODE_ADDRESS(pointer) ((pointer) & ~0xffULL)
#define NODE_TYPE(pointer) ((pointer) >> 3 & 0xf)
#define RANGE_PIVOTS 15
#define ARANGE_PIVOTS 9
#define MAX_HEIGHT 10 /* over a million VMAs even if every node is half empty */

/* A node that has been replaced becomes its own parent. */
static __always_inline bool is_dead(__u64 node)
{
	return NODE_ADDRESS(peek_word(node)) == node;
}

/* Finds @address in the cursor's node, from the cursor's slot on. Returns 0 if the node is dead. */
GLOBAL int maple_search_node(struct maple_cursor *cursor, __u64 address)
{
	if (!cursor)
		return 0;

	__u64 node = NODE_ADDRESS(cursor->node);
	bool has_gaps = NODE_TYPE(cursor->node) == maple_arange_64;
	const struct maple_range_64 *range = (const void *)node;
	const struct maple_arange_64 *arange = (const void *)node;
	__u64 pivots = has_gaps ? (__u64)arange->pivot : (__u64)range->pivot;
	__u64 slots = has_gaps ? (__u64)arange->slot : (__u64)range->slot;
	__u32 pivot_count = has_gaps ? ARANGE_PIVOTS : RANGE_PIVOTS;

	for (int i = 0; i <= RANGE_PIVOTS; i++) {
		__u64 slot = *(volatile __u32 *)&cursor->slot;
		__u64 pivot = slot < pivot_count ? peek_word(pivots + slot * sizeof(long)) : 0;

		/* The last slot in use may have no pivot of its own. */
		cursor->last = pivot ? pivot : cursor->node_last;
		if (address <= cursor->last)
			break;
		cursor->first = cursor->last + 1;
		cursor->slot = slot + 1;
	}
	cursor->entry = peek_word(slots + cursor->slot * sizeof(long));
	return address >= cursor->first && address <= cursor->last && !is_dead(node);
}

static __always_inline bool descend(struct maple_cursor *cursor, const struct mm_struct *mm,
				    __u64 address)
{
	*cursor = (struct maple_cursor){ .entry = (__u64)PEEK(mm, mm_mt.ma_root), .last = ~0ULL };
	if (!cursor->entry)
		return true; /* an empty tree is one hole */
	for (int height = 0; height < MAX_HEIGHT; height++) {
		cursor->node = cursor->entry;
		cursor->node_last = cursor->last;
		cursor->slot = 0;
		if (!NODE_ADDRESS(cursor->node) || !maple_search_node(cursor, address))
			return false;
		if (NODE_TYPE(cursor->node) == maple_leaf_64)
			return true;
	}
	return false;
}

/* A writer changes a VMA's bounds and its slot one after the other. */
static __always_inline bool entry_matches_slot(const struct maple_cursor *cursor, __u64 mm)
{
	const struct vm_area_struct *vma = (const void *)cursor->entry;

	return !vma || (PEEK(vma, vm_start) == cursor->first &&
			PEEK(vma, vm_end) == cursor->last + 1 && (__u64)PEEK(vma, vm_mm) == mm);
}

GLOBAL int maple_seek(struct maple_cursor *cursor, __u64 mm, __u64 address)
{
	if (!cursor)
		return 0;

	bool in_same_leaf =
		cursor->node && address >= cursor->first && address <= cursor->node_last;
	bool found = in_same_leaf ? maple_search_node(cursor, address)
				  : descend(cursor, (const void *)mm, address);

	if (found && entry_matches_slot(cursor, mm))
		return 1;
	cursor->node = 0;
	return 0;
}
