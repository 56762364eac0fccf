/* The changes to the page tree. */
#include <stdlib.h>

#include "base/alloc.h"
#include "model/memory/pages/page_tree_shape.h"

/* NOLINTBEGIN(misc-no-recursion): the depth is at most PAGE_TREE_HEIGHT */
static size_t child_size(struct place place)
{
	return place.level ? sizeof(struct page_node) : sizeof(struct page_leaf);
}

static void empty_slot(struct page_tree *tree, struct page_slot *slot, struct place place)
{
	if (slot->entry_shift)
		tree->full_pages[slot->entry_shift] -= span(place);
	if (slot->child) {
		struct page_node *node = slot->child;

		for (uint64_t left = place.level ? node->used : 0; left; left &= left - 1)
			empty_slot(tree, &node->slots[__builtin_ctzll(left)],
				   child_place(place, __builtin_ctzll(left)));
		tree->heap_bytes -= child_size(place);
		free(slot->child);
	}
	*slot = (struct page_slot){ 0 };
}

/* Gives the slot a child that says the same as the slot did. */
static void open_slot(struct page_tree *tree, struct page_slot *slot, struct place place)
{
	if (slot->child)
		return;
	slot->child = xcalloc(1, child_size(place));
	tree->heap_bytes += child_size(place);
	if (slot->entry_shift && place.level) {
		struct page_node *node = slot->child;

		node->used = UINT64_MAX;
		for (unsigned i = 0; i < NODE_SLOTS; i++)
			node->slots[i] = (struct page_slot){ NULL, slot->entry_shift,
							     span(place) / NODE_SLOTS };
	} else if (slot->entry_shift) {
		struct page_leaf *leaf = slot->child;

		for (unsigned i = 0; i < WINDOW_WORDS; i++)
			leaf->resident.words[i] = UINT64_MAX;
		tree->full_pages[slot->entry_shift] -= WINDOW_PAGES;
	}
	slot->entry_shift = 0;
}

/* Returns whether anything is left in the leaf. */
static bool write_leaf(struct page_slot *slot, struct place place, const struct page_run *run)
{
	struct page_run part =
		page_run_window(run, MAX(run->start, place.first << run->page_shift));
	struct page_bits changed = page_run_span(&part);
	struct page_leaf *leaf = slot->child;

	page_bits_remove(&leaf->resident, &changed);
	page_bits_remove(&leaf->swapped, &changed);
	page_bits_add(&leaf->resident, &part.resident);
	page_bits_add(&leaf->swapped, &part.swapped);
	slot->resident_pages = page_bits_count(&leaf->resident);
	return slot->resident_pages || !page_bits_empty(&leaf->swapped);
}

static void write_slot(struct page_tree *tree, struct page_slot *slot, struct place place,
		       const struct page_run *run);

/* Returns whether anything is left in the node. */
static bool write_node(struct page_tree *tree, struct page_slot *slot, struct place place,
		       const struct page_run *run)
{
	struct page_node *node = slot->child;
	uint64_t left = slots_in(pages_of(tree, run->start, run->end), place);

	for (left &= run->state == PAGES_ABSENT ? node->used : UINT64_MAX; left; left &= left - 1) {
		unsigned index = __builtin_ctzll(left);
		struct page_slot *below = &node->slots[index];

		slot->resident_pages -= below->resident_pages;
		write_slot(tree, below, child_place(place, index), run);
		slot->resident_pages += below->resident_pages;
		node->used &= ~(UINT64_C(1) << index);
		node->used |= (uint64_t)(below->child || below->entry_shift) << index;
	}
	return node->used;
}

static void write_slot(struct page_tree *tree, struct page_slot *slot, struct place place,
		       const struct page_run *run)
{
	if (run->state != PAGES_LISTED && covers(pages_of(tree, run->start, run->end), place)) {
		empty_slot(tree, slot, place);
		if (run->state == PAGES_HUGE) {
			*slot = (struct page_slot){ NULL, run->entry_shift, span(place) };
			tree->full_pages[run->entry_shift] += span(place);
			tree->has_had_huge |= run->entry_shift > tree->page_shift;
		}
		return;
	}
	if (run->state == PAGES_ABSENT && !slot->child && !slot->entry_shift)
		return;
	open_slot(tree, slot, place);
	if (!(place.level ? write_node(tree, slot, place, run) : write_leaf(slot, place, run)))
		empty_slot(tree, slot, place);
}

static void write_run(struct page_tree *tree, const struct page_run *run)
{
	tree->path[0] = NULL;
	if (run->start < run->end)
		write_slot(tree, &tree->root, ROOT_PLACE, run);
}

static void fill(struct page_tree *tree, uint64_t start, uint64_t end, unsigned entry_shift)
{
	write_run(tree, &(struct page_run){ start, end, PAGES_HUGE, tree->page_shift,
					    .entry_shift = entry_shift });
}

void page_tree_init(struct page_tree *tree, unsigned page_shift)
{
	*tree = (struct page_tree){ .page_shift = page_shift };
}

void page_tree_deinit(struct page_tree *tree)
{
	empty_slot(tree, &tree->root, ROOT_PLACE);
}

/* Demotes the huge entry that holds @address, if there is one, unless it starts at @spared. */
static void demote(struct page_tree *tree, uint64_t address, uint64_t spared)
{
	const struct page_slot *slot = &tree->root;

	for (unsigned level = PAGE_TREE_HEIGHT; level && slot->child; level--)
		slot = &((struct page_node *)slot->child)
				->slots[index_at(address >> tree->page_shift, level)];

	uint64_t size = UINT64_C(1) << slot->entry_shift;
	uint64_t start = align_down(address, size);

	if (slot->entry_shift > tree->page_shift && start != spared)
		fill(tree, start, start + size, tree->page_shift);
}

void page_tree_demote_at(struct page_tree *tree, uint64_t address)
{
	if (tree->has_had_huge && address < ADDRESS_LIMIT)
		demote(tree, address, address);
}

static void open_path(struct page_tree *tree, uint64_t page)
{
	struct page_slot *slot = &tree->root;
	struct place place = ROOT_PLACE;

	for (;;) {
		if (slot->entry_shift > tree->page_shift) {
			demote(tree, page << tree->page_shift, ADDRESS_LIMIT);
			open_path(tree, page);
			return;
		}
		open_slot(tree, slot, place);
		tree->path[place.level] = slot;
		if (!place.level)
			break;

		struct page_node *node = slot->child;
		unsigned index = index_at(page, place.level);

		node->used |= UINT64_C(1) << index;
		slot = &node->slots[index];
		place = child_place(place, index);
	}
	tree->path_window = page >> WINDOW_SHIFT;
}

enum page_presence page_tree_touch(struct page_tree *tree, uint64_t address)
{
	uint64_t page = address >> tree->page_shift;
	unsigned bit = page % WINDOW_PAGES;

	if (!tree->path[0] || tree->path_window != page >> WINDOW_SHIFT)
		open_path(tree, page);

	struct page_leaf *leaf = tree->path[0]->child;
	bool swapped = page_bits_test(&leaf->swapped, bit);

	if (page_bits_test(&leaf->resident, bit))
		return PAGE_RESIDENT;
	page_bits_set(&leaf->resident, bit);
	page_bits_clear(&leaf->swapped, bit);
	for (unsigned level = 0; level <= PAGE_TREE_HEIGHT; level++)
		tree->path[level]->resident_pages++;
	return swapped ? PAGE_SWAPPED : PAGE_ABSENT;
}

void page_tree_set(struct page_tree *tree, const struct page_run *run)
{
	if (run->start >= run->end)
		return;
	page_tree_demote_at(tree, run->start);
	page_tree_demote_at(tree, run->end);
	if (run->state != PAGES_HUGE) {
		write_run(tree, run);
		return;
	}

	uint64_t size = UINT64_C(1) << run->entry_shift;

	/* An entry that is smaller than a window is a group of base entries to the page table. */
	fill(tree, run->start, run->end, tree->page_shift);
	if (size >= page_run_window_size(run))
		fill(tree, align_up(run->start, size), align_down(run->end, size),
		     run->entry_shift);
}

void page_tree_clear(struct page_tree *tree, uint64_t start, uint64_t end)
{
	page_tree_set(tree, &(struct page_run){ start, end, PAGES_ABSENT,
						.page_shift = tree->page_shift });
}

/* Writes a run of another place, whose bounds have been moved by @distance but whose bits not. */
static void write_moved(struct page_tree *tree, struct page_run *run, uint64_t distance)
{
	uint64_t boundary = MIN(align_up(run->start + 1, page_run_window_size(run)), run->end);
	unsigned pages = (distance >> tree->page_shift) % WINDOW_PAGES;

	run->resident = page_bits_rotate(&run->resident, pages);
	run->swapped = page_bits_rotate(&run->swapped, pages);

	struct page_run part = page_run_clip(run, run->start, boundary);

	write_run(tree, &part);
	if (boundary < run->end) {
		part = page_run_clip(run, boundary, run->end);
		write_run(tree, &part);
	}
}

void page_tree_copy(struct page_tree *tree, uint64_t target, const struct page_tree *from,
		    uint64_t start, uint64_t end)
{
	uint64_t distance = target - start;

	for (struct page_run run; page_tree_next(from, start, end, &run);) {
		/* An entry can fill several slots, and must arrive in one piece. */
		if (run.state == PAGES_HUGE)
			run.end = MIN(align_up(run.end, UINT64_C(1) << run.entry_shift), end);
		start = run.end;
		run.start += distance;
		run.end += distance;
		if (distance % (UINT64_C(1) << run.entry_shift))
			run.entry_shift = tree->page_shift;
		if (run.state == PAGES_HUGE)
			page_tree_set(tree, &run);
		else
			write_moved(tree, &run, distance);
	}
}
/* NOLINTEND(misc-no-recursion) */
