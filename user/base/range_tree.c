#include "base/range_tree.h"

#include "base/array.h"

#define FINGER_STEPS 4

static int compare_starts(const struct range *a, const struct range *b)
{
	return COMPARE(a->start, b->start);
}

/* NOLINTNEXTLINE: the library's code */
RB_GENERATE_INTERNAL(range_root, range, links, compare_starts, __attribute__((unused)) static)

static struct range *search_from_root(const struct range_tree *tree, uint64_t address)
{
	struct range *found = NULL;

	for (struct range *at = RB_ROOT(&tree->root); at;) {
		if (at->end <= address) {
			at = RB_RIGHT(at, links);
			continue;
		}
		found = at;
		at = at->start <= address ? NULL : RB_LEFT(at, links);
	}
	return found;
}

/* The first range that ends above @address, or NULL. */
static struct range *search(const struct range_tree *tree, uint64_t address)
{
	struct range *at = tree->finger;

	for (unsigned step = 0; at && step < FINGER_STEPS; step++) {
		if (at->end <= address)
			at = at->above;
		else if (at->start > address && at->below && at->below->end > address)
			at = at->below;
		else
			return at;
	}
	return at ? search_from_root(tree, address) : NULL;
}

void range_tree_insert(struct range_tree *tree, struct range *range)
{
	RB_INSERT(range_root, &tree->root, range);
	range->below = RB_PREV(range_root, NULL, range);
	range->above = range->below ? range->below->above : RB_NEXT(range_root, NULL, range);
	if (range->below)
		range->below->above = range;
	if (range->above)
		range->above->below = range;
	tree->finger = range;
	tree->count++;
}

void range_tree_remove(struct range_tree *tree, struct range *range)
{
	RB_REMOVE(range_root, &tree->root, range);
	if (range->below)
		range->below->above = range->above;
	if (range->above)
		range->above->below = range->below;
	tree->finger = range->above ? range->above : range->below;
	tree->count--;
}

void *range_tree_first(const struct range_tree *tree, uint64_t start, uint64_t end)
{
	struct range *found = start < end ? search(tree, start) : NULL;

	return found && found->start < end ? found : NULL;
}
