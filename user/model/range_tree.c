#include "model/range_tree.h"

#include "base/array.h"

static int compare_starts(const struct range *a, const struct range *b)
{
	return COMPARE(a->start, b->start);
}

/* NOLINTNEXTLINE: the library's code */
RB_GENERATE_INTERNAL(range_root, range, links, compare_starts, __attribute__((unused)) static)

void range_tree_insert(struct range_tree *tree, struct range *range)
{
	RB_INSERT(range_root, &tree->root, range);
	tree->count++;
}

void range_tree_remove(struct range_tree *tree, struct range *range)
{
	RB_REMOVE(range_root, &tree->root, range);
	tree->count--;
}

void *range_tree_first(const struct range_tree *tree, uint64_t start, uint64_t end)
{
	struct range *found = NULL;

	if (start >= end)
		return NULL;
	for (struct range *at = RB_ROOT(&tree->root); at;) {
		if (at->end <= start) {
			at = RB_RIGHT(at, links);
			continue;
		}
		found = at;
		at = at->start <= start ? NULL : RB_LEFT(at, links);
	}
	return found && found->start < end ? found : NULL;
}

void *range_tree_next(const struct range *range, uint64_t end)
{
	if (range->end >= end)
		return NULL;

	struct range *next = RB_NEXT(range_root, NULL, (struct range *)range);

	return next && next->start < end ? next : NULL;
}
