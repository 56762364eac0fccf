/*
 * A trace viewer needs the slices of a thread to nest. Ours are known by their ends and lengths,
 * and an end is moved a little when events arrive out of order, so two can seem to cross.
 */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct span {
	uint64_t start_ns, end_ns;
};

/* Of one thread. A zeroed one has seen no slice. */
struct nesting {
	ARRAY(struct span) outermost; /* in order of time */
};

/*
 * Takes slices in the order of their ends. Returns this one, shortened if it would cross another.
 */
struct span nesting_place(struct nesting *nesting, struct span slice);
