/* Who made the memory that was not touched in the last period. */
#pragma once

#include "view/common/scene.h"

struct cold_owner {
	const struct process *process;
	const struct heat_owner *owner;
	const struct heat_mapping *mapping;
	uint64_t idle_ns; /* the mean of its cold pages */
};

struct cold_memory {
	ARRAY(struct cold_owner) owners; /* with any that is cold; the most first */
	uint64_t resident_bytes, touched_bytes;
	uint64_t period_ns; /* 0 if none has been measured */
};

/* The caller frees the owners. */
struct cold_memory cold_memory_gather(const struct scene *scene);
