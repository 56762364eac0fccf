/* An ordered set of address ranges that do not overlap. Users embed a range at offset 0. */
#pragma once

#include <bsd/sys/tree.h>
#include <stddef.h>
#include <stdint.h>

struct range {
	uint64_t start, end; /* they may change in place, if the order stays */
	RB_ENTRY(range) links;
	struct range *below, *above; /* its neighbours in the set */
};

/* A zeroed tree is empty. */
struct range_tree {
	RB_HEAD(range_root, range) root;
	size_t count;
	struct range *finger; /* at the latest change, near which most searches end */
};

void range_tree_insert(struct range_tree *tree, struct range *range);
void range_tree_remove(struct range_tree *tree, struct range *range);

/* The first range that overlaps [@start, @end), or NULL. */
void *range_tree_first(const struct range_tree *tree, uint64_t start, uint64_t end);

/* The range after @range, or NULL unless it starts below @end. */
static inline void *range_tree_next(const struct range *range, uint64_t end)
{
	return range->end < end && range->above && range->above->start < end ? range->above : NULL;
}

static inline uint64_t range_length(const struct range *range)
{
	return range->end - range->start;
}
