/* The part of the pages view that asks, region by region, what huge pages would save and cost. */
#pragma once

#include "view/common/scene.h"

/*
 * What backing memory with 2M pages would do, wherever an aligned one fits and is partly resident.
 */
struct huge_outlook {
	uint64_t entries, entries_if_huge, cost_bytes;
	uint64_t table_bytes_saved; /* only files save any: the kernel keeps a table for each
				       anonymous one */
};

/* Adds the table of regions, and returns their sum. */
struct huge_outlook huge_pages_add_regions(const struct scene *scene);
