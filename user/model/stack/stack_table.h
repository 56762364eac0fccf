/* The stacks that events refer to by id. */
#pragma once

#include "event/trace.h"
#include "model/stack/name_pool.h"
#include "model/stack/origin.h"

struct known_stack {
	uint32_t depth;
	bool truncated;
	enum origin origin;
	const char *frames[];
};

/* A zeroed table is empty. */
struct stack_table {
	struct id_map by_id;
	struct name_pool frames;
};

void stack_table_deinit(struct stack_table *table);
/* An id keeps its first meaning. */
void stack_table_define(struct stack_table *table, const struct stack_event *event);

/* NULL for 0 and for an id that has not been defined. */
static inline const struct known_stack *stack_table_find(const struct stack_table *table,
							 uint32_t id)
{
	return id ? id_map_get(&table->by_id, id) : NULL;
}
