/* The heaps that are watched, each with what its blocks come to. */
#pragma once

#include "view/common/scene.h"

struct reckoned_heap {
	const struct process *process;
	const struct heap *heap;
	struct heap_reckoning reckoning;
};

typedef ARRAY(struct reckoned_heap) heap_list;

/* As they are now, or were just before each exit. */
heap_list heaps_gather(const struct scene *scene);
void heaps_free(heap_list *heaps);

static inline uint64_t heap_resident_bytes(const struct heap_reckoning *reckoning)
{
	return reckoning->live_bytes + reckoning->holes_bytes + reckoning->returnable_bytes +
	       reckoning->earlier_bytes;
}

/* In bytes a second, over the second half of the time in which the heap was called. */
double heap_trend(const struct heap *heap, const struct heap_flow *flow);
/* Twice the standard error of its live bytes, as a share of them. */
double heap_row_error(const struct heap_row *row);

struct counted_type {
	const struct process *process;
	const struct census_type *type;
	int64_t more_objects, more_bytes; /* than at the first count */
};

typedef ARRAY(struct counted_type) type_list;

/* Those of the latest count in each process, the most grown first. The caller frees the array. */
type_list heaps_gather_types(const struct scene *scene);

/* Where to learn who keeps the memory in a heap of this kind. */
const char *heap_next_step(enum heap_manager manager);
