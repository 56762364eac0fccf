/* The nodes of the page tree and their geometry, for the files that read and write it. */
#pragma once

#include "base/macros.h"
#include "model/memory/pages/page_tree.h"

/* Narrower than a page directory, so that one word says which slots are in use. */
#define NODE_SHIFT 6
#define NODE_SLOTS (1U << NODE_SHIFT)

struct page_node {
	uint64_t used;
	struct page_slot slots[NODE_SLOTS];
};

struct page_leaf {
	struct page_bits resident, swapped;
};

/* Where a slot is. Level 0 holds leaves. Places and ranges count pages, not bytes. */
struct place {
	unsigned level;
	uint64_t first;
};

struct page_range {
	uint64_t first, end;
};

#define ROOT_PLACE ((struct place){ .level = PAGE_TREE_HEIGHT })

static inline unsigned span_shift(unsigned level)
{
	return WINDOW_SHIFT + NODE_SHIFT * level;
}

static inline uint64_t span(struct place place)
{
	return UINT64_C(1) << span_shift(place.level);
}

static inline unsigned index_at(uint64_t page, unsigned level)
{
	return (page >> span_shift(level - 1)) % NODE_SLOTS;
}

static inline struct place child_place(struct place place, unsigned index)
{
	return (struct place){ place.level - 1,
			       place.first + ((uint64_t)index << span_shift(place.level - 1)) };
}

static inline struct page_range pages_of(const struct page_tree *tree, uint64_t start, uint64_t end)
{
	return (struct page_range){ start >> tree->page_shift, end >> tree->page_shift };
}

static inline bool covers(struct page_range range, struct place place)
{
	return range.first <= place.first && range.end >= place.first + span(place);
}

/* The slots of the node at @place that @range overlaps, as a mask. */
static inline uint64_t slots_in(struct page_range range, struct place place)
{
	unsigned shift = span_shift(place.level - 1);
	unsigned first = (MAX(range.first, place.first) - place.first) >> shift;
	unsigned last = (MIN(range.end - place.first, span(place)) - 1) >> shift;

	return UINT64_MAX << first & UINT64_MAX >> (NODE_SLOTS - 1 - last);
}
