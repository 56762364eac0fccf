/*
 * The measures of some mappings of one ELF file, as running totals along its addresses. Any range
 * is then measured in logarithmic time, however many processes map it.
 */
#pragma once

#include "model/snapshot/snapshot.h"

struct totals_edge;
struct totals_point;

/* A zeroed one is empty. */
struct running_totals {
	ARRAY(struct totals_edge) edges;
	ARRAY(struct totals_point) points;
};

void running_totals_clear(struct running_totals *totals);

/* Add every mapping, then finish, then measure. A mapping that is not loaded adds nothing. */
void running_totals_add(struct running_totals *totals, const struct snapshot_mapping *mapping);
void running_totals_finish(struct running_totals *totals);
struct measures running_totals_measure(const struct running_totals *totals, uint64_t start,
				       uint64_t end);
