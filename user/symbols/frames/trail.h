/* The frames of one stack, as they are gathered. They point into the sites that they came from. */
#pragma once

#include "symbols/frames/sites.h"

/* A zeroed one is empty. */
struct trail {
	uint32_t depth, site_count;
	const struct site *sites[STACK_MAX_DEPTH];
	const char *frames[STACK_MAX_DEPTH];
	struct frame_place places[STACK_MAX_DEPTH];
};

static inline bool trail_is_full(const struct trail *trail)
{
	return trail->depth == STACK_MAX_DEPTH;
}

/* As many of its frames as there is room for. */
void trail_add(struct trail *trail, const struct site *site);
/* All but the id. It points into the trail. */
struct stack_event trail_event(const struct trail *trail, bool truncated);
/* The same for the same frames. */
uint64_t trail_hash(const struct trail *trail, bool truncated);
