/*
 * Which pages of an address space are resident or swapped. It is a sparse radix tree: each leaf has
 * the bitmaps of one page table, and a huge entry fills slots above the leaves. Every slot knows
 * the resident size below it. Memory and time follow what is resident, not what is reserved.
 *
 * Addresses are multiples of the page size, up to ADDRESS_LIMIT.
 */
#pragma once

#include <stddef.h>

#include "model/memory/pages/page_run.h"

#define PAGE_TREE_HEIGHT 7 /* levels of nodes above the leaves */

/* It is empty, or has a child, or is full: wholly resident under entries of one size. */
struct page_slot {
	void *child;
	uint64_t entry_shift : 8; /* not 0 if it is full */
	uint64_t resident_pages : 56;
};

struct page_tree {
	unsigned page_shift;
	struct page_slot root;
	uint64_t full_pages[ENTRY_SHIFT_MAX + 1]; /* those in full slots, by entry_shift */
	bool has_had_huge;                        /* if not, there is nothing to demote */
	size_t heap_bytes;
	/* The way to the leaf that was touched last, from it upwards; path[0] is NULL for none. */
	struct page_slot *path[PAGE_TREE_HEIGHT + 1];
	uint64_t path_window;
};

enum page_presence {
	PAGE_ABSENT,
	PAGE_RESIDENT,
	PAGE_SWAPPED,
};

void page_tree_init(struct page_tree *tree, unsigned page_shift);
void page_tree_deinit(struct page_tree *tree);

/* Makes the page resident under a base entry, and says what it was before. */
enum page_presence page_tree_touch(struct page_tree *tree, uint64_t address);
/* Makes the run's range as the run says. A huge entry that it covers in part is demoted. */
void page_tree_set(struct page_tree *tree, const struct page_run *run);
void page_tree_clear(struct page_tree *tree, uint64_t start, uint64_t end);
/* If @address is inside a huge entry and not at its start, turns that entry into base pages. */
void page_tree_demote_at(struct page_tree *tree, uint64_t address);
/* Copies [@start, @end) of @from to an empty range at @target. The trees may be the same. */
void page_tree_copy(struct page_tree *tree, uint64_t target, const struct page_tree *from,
		    uint64_t start, uint64_t end);

/* The first run in [@start, @end) that may have resident or swapped pages. */
bool page_tree_next(const struct page_tree *tree, uint64_t start, uint64_t end,
		    struct page_run *run);
/* [@start, @end), which lies in one window, as PAGES_LISTED, with the size of its entries. */
struct page_run page_tree_window(const struct page_tree *tree, uint64_t start, uint64_t end);
/* Turns a listed run that only adds pages into the whole truth. False if it adds none. */
bool page_tree_add_known(const struct page_tree *tree, struct page_run *run);
uint64_t page_tree_resident_in(const struct page_tree *tree, uint64_t start, uint64_t end);
/* The number of entries, of any size, that map the resident pages. */
uint64_t page_tree_entries(const struct page_tree *tree);

static inline uint64_t page_tree_resident(const struct page_tree *tree)
{
	return (uint64_t)tree->root.resident_pages << tree->page_shift;
}
