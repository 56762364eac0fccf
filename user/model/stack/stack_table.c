#include "model/stack/stack_table.h"

#include <stdlib.h>

#include "base/alloc.h"

void stack_table_deinit(struct stack_table *table)
{
	size_t position = 0;

	for (const struct known_stack *stack; (stack = id_map_next(&table->by_id, &position));)
		for (uint32_t i = 0; i < stack->depth; i++)
			name_pool_drop(&table->frames, stack->frames[i]);
	id_map_clear(&table->by_id, free);
	name_pool_deinit(&table->frames);
}

void stack_table_define(struct stack_table *table, const struct stack_event *event)
{
	if (!event->id || event->id > STACK_MAX_ID || !event->depth ||
	    stack_table_find(table, event->id))
		return;

	uint32_t depth = MIN(event->depth, STACK_MAX_DEPTH);
	struct known_stack *stack = xcalloc(1, sizeof(*stack) + depth * sizeof(*stack->frames));

	stack->depth = depth;
	stack->truncated = event->truncated;
	stack->origin = origin_of_frames(event->frames, depth);
	for (uint32_t i = 0; i < depth; i++)
		stack->frames[i] = name_pool_hold(&table->frames, event->frames[i]);
	id_map_put(&table->by_id, event->id, stack);
}
