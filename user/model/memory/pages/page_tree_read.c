/* The questions that the page tree answers. */
#include "model/memory/pages/page_tree_shape.h"

/* NOLINTBEGIN(misc-no-recursion): the depth is at most PAGE_TREE_HEIGHT */
static struct page_run read_slot(const struct page_tree *tree, const struct page_slot *slot,
				 struct place place, struct page_range range)
{
	const struct page_leaf *leaf = slot->child;
	struct page_run run = {
		.start = place.first << tree->page_shift,
		.end = MIN(place.first + span(place), ADDRESS_LIMIT >> tree->page_shift)
		       << tree->page_shift,
		.state = leaf ? PAGES_LISTED : PAGES_HUGE,
		.page_shift = tree->page_shift,
		.entry_shift = leaf ? tree->page_shift : slot->entry_shift,
	};

	if (leaf) {
		run.resident = leaf->resident;
		run.swapped = leaf->swapped;
	}
	return page_run_clip(&run, range.first << tree->page_shift, range.end << tree->page_shift);
}

/* Most ranges are narrow, and one path leads down to all of one. Moves *@place there. */
static const struct page_slot *descend_to(const struct page_tree *tree, struct page_range range,
					  struct place *place)
{
	const struct page_slot *slot = &tree->root;
	unsigned level = PAGE_TREE_HEIGHT;

	for (; level && slot->child && !((range.first ^ (range.end - 1)) >> span_shift(level - 1));
	     level--)
		slot = &((const struct page_node *)slot->child)
				->slots[index_at(range.first, level)];
	*place = (struct place){ level, align_down(range.first, UINT64_C(1) << span_shift(level)) };
	return slot;
}

static bool find_run(const struct page_tree *tree, const struct page_slot *slot, struct place place,
		     struct page_range range, struct page_run *run)
{
	const struct page_node *node = slot->child;

	if (slot->entry_shift || (slot->child && !place.level)) {
		*run = read_slot(tree, slot, place, range);
		return true;
	}
	for (uint64_t left = node ? node->used & slots_in(range, place) : 0; left; left &= left - 1)
		if (find_run(tree, &node->slots[__builtin_ctzll(left)],
			     child_place(place, __builtin_ctzll(left)), range, run))
			return true;
	return false;
}

bool page_tree_next(const struct page_tree *tree, uint64_t start, uint64_t end,
		    struct page_run *run)
{
	struct page_range range = pages_of(tree, start, end);
	struct place place;

	if (start >= end)
		return false;

	const struct page_slot *slot = descend_to(tree, range, &place);

	return find_run(tree, slot, place, range, run);
}

struct page_run page_tree_window(const struct page_tree *tree, uint64_t start, uint64_t end)
{
	struct page_run run = { start, end, PAGES_ABSENT, tree->page_shift,
				.entry_shift = tree->page_shift };

	page_tree_next(tree, start, end, &run);
	return page_run_window(&run, start);
}

bool page_tree_add_known(const struct page_tree *tree, struct page_run *run)
{
	struct page_run present = page_tree_window(tree, run->start, run->end);

	page_bits_remove(&run->resident, &present.resident);
	if (page_bits_empty(&run->resident))
		return false;
	page_bits_add(&run->resident, &present.resident);
	run->swapped = present.swapped;
	page_bits_remove(&run->swapped, &run->resident);
	return true;
}

static uint64_t count_pages(const struct page_slot *slot, struct place place,
			    struct page_range range)
{
	const struct page_node *node = slot->child;
	uint64_t pages = 0;

	if (!slot->resident_pages || covers(range, place))
		return slot->resident_pages;
	if (slot->entry_shift || !place.level) {
		const struct page_leaf *leaf = slot->child;
		uint64_t first = MAX(range.first, place.first) - place.first;
		uint64_t end = MIN(range.end - place.first, span(place));

		return leaf ? page_bits_count_between(&leaf->resident, first, end) : end - first;
	}
	for (uint64_t left = node->used & slots_in(range, place); left; left &= left - 1)
		pages += count_pages(&node->slots[__builtin_ctzll(left)],
				     child_place(place, __builtin_ctzll(left)), range);
	return pages;
}

uint64_t page_tree_resident_in(const struct page_tree *tree, uint64_t start, uint64_t end)
{
	struct page_range range = pages_of(tree, start, end);
	struct place place;

	if (range.first >= range.end)
		return 0;

	const struct page_slot *slot = descend_to(tree, range, &place);

	return count_pages(slot, place, range) << tree->page_shift;
}

uint64_t page_tree_entries(const struct page_tree *tree)
{
	uint64_t entries = tree->root.resident_pages;

	for (unsigned shift = tree->page_shift + 1; shift <= ENTRY_SHIFT_MAX; shift++)
		entries -= tree->full_pages[shift] -
			   (tree->full_pages[shift] >> (shift - tree->page_shift));
	return entries;
}
/* NOLINTEND(misc-no-recursion) */
