/*
 * Measures resident pages: by the size of their entries, and by the larger pages they would fill.
 */
#pragma once

#include "base/range_tree.h"
#include "model/memory/map/vma_stats.h"
#include "model/memory/pages/page_tree.h"

/* Zeroed, it has measured nothing. */
struct residency {
	uint64_t bytes, huge_bytes, swapped_bytes;
	uint64_t bytes_by_entry_shift[ENTRY_SHIFT_MAX + 1];
	uint64_t blocks[PAGE_SIZES]; /* aligned ones of each compared size with any resident page */
	uint64_t last_address;       /* the end of the last resident stretch; 0 for none */
};

/* Ranges of one address space come in order, so that a block that two of them share counts once. */
void residency_add(struct residency *residency, const struct page_tree *pages,
		   const struct range *range);
/* Before the first range of another address space. */
void residency_next_space(struct residency *residency);
struct residency residency_of(const struct page_tree *pages, const struct range *range);

uint64_t residency_entries(const struct residency *residency);

static inline uint64_t residency_waste(const struct residency *residency, unsigned index)
{
	return residency->blocks[index] * compared_page_size(index) - residency->bytes;
}
