#include "model/stack/stack_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

static void free_stack(struct stack_table *table, struct known_stack *stack)
{
	for (uint32_t i = 0; stack && i < stack->depth; i++) {
		name_pool_drop(&table->frames, stack->frames[i]);
		if (stack->places)
			name_pool_drop(&table->frames, stack->places[i].file);
	}
	if (stack)
		free(stack->places);
	free(stack);
}

void stack_table_deinit(struct stack_table *table)
{
	ID_MAP_FOR_EACH(struct known_stack, stack, &table->by_id)
		free_stack(table, stack);
	id_map_clear(&table->by_id, NULL);
	name_pool_deinit(&table->frames);
}

void stack_table_drop(struct stack_table *table, uint32_t id)
{
	free_stack(table, id_map_remove(&table->by_id, id));
}

void stack_table_define(struct stack_table *table, const struct stack_event *event)
{
	if (!event->id || event->id > STACK_MAX_ID || !event->depth ||
	    (stack_table_find(table, event->id) && !event->replaces))
		return;

	uint32_t depth = MIN(event->depth, STACK_MAX_DEPTH);
	struct known_stack *stack = xcalloc(1, sizeof(*stack) + depth * sizeof(*stack->frames));

	table->was_full |= strcmp(event->frames[0], STACK_TABLE_FULL) == 0;
	stack->depth = depth;
	stack->truncated = event->truncated;
	stack->origin = origin_of_frames(event->frames, depth);
	for (uint32_t i = 0; i < depth; i++)
		stack->frames[i] = name_pool_hold(&table->frames, event->frames[i]);
	stack->places = event->places ? xcalloc(depth, sizeof(*stack->places)) : NULL;
	for (uint32_t i = 0; stack->places && i < depth; i++) {
		stack->places[i] = event->places[i];
		stack->places[i].file = name_pool_hold(&table->frames, event->places[i].file);
	}
	stack->blame = blame_stack(stack->frames, stack->places, depth);
	free_stack(table, id_map_put(&table->by_id, event->id, stack));
}
