/* The tables of the growth view that walk the address spaces. */
#pragma once

#include "view/common/scene.h"

/* What the guessed regions of one kind add up to. */
struct guessed_total {
	uint64_t count, resident_bytes, change_bytes;
};

struct guessed_totals {
	struct guessed_total arenas, thread_stacks;
};

/* What the walk over the creators found besides its rows. */
struct creator_totals {
	uint64_t resident_bytes;
	uint64_t committed_bytes; /* resident in reserved memory that mprotect opened */
	uint64_t unsampled_bytes; /* resident under no stack, or under an estimated one */
	uint64_t truncated_bytes; /* resident under stacks that lack their outer frames */
};

struct table *growth_add_creators(const struct scene *scene, struct creator_totals *totals);
struct guessed_totals growth_add_regions(const struct scene *scene);

void growth_add_notes(const struct scene *scene, struct table *table,
		      const struct creator_totals *creators, const struct guessed_totals *guessed);
