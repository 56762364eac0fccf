/* The stacks that events refer to by id. */
#pragma once

#include "event/trace.h"
#include "model/stack/blame.h"
#include "model/stack/name_pool.h"
#include "model/stack/origin.h"

struct known_stack {
	uint32_t depth;
	bool truncated;
	enum origin origin;
	struct blame blame;
	struct frame_place *places; /* NULL if none is known */
	const char *frames[];
};

/* A zeroed table is empty. */
struct stack_table {
	struct id_map by_id;
	struct name_pool frames;
	struct stack_set dropping; /* by a series of events that has not ended */
	bool was_full;
};

void stack_table_deinit(struct stack_table *table);
void stack_table_drop(struct stack_table *table, uint32_t id);
/* An id keeps its meaning until it is dropped, or replaced on purpose. */
void stack_table_define(struct stack_table *table, const struct stack_event *event);

/* NULL for 0 and for an id that has not been defined. */
static inline const struct known_stack *stack_table_find(const struct stack_table *table,
							 uint32_t id)
{
	return id ? id_map_get(&table->by_id, id) : NULL;
}
