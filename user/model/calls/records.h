/* The calls of a stack on their way into the statistics, where their tags decide their group. */
#pragma once

#include "model/calls/state.h"

static inline struct call_record *record_of(const struct call_stack *stack,
					    const struct call_frame *frame)
{
	return &stack->records.items[frame->record];
}

typedef void record_visitor(void *context, const struct call_record *record,
			    const struct tag_set *tags);

/* Visits the records that count and pass the tag filter, with their tags as they now stand. */
void records_visit(const struct call_model *calls, const struct call_stack *stack,
		   record_visitor *visit, void *context);

/* Both leave only the records of the open calls. */
void records_count_ended(struct call_model *calls, struct call_stack *stack);
void records_drop_ended(struct call_stack *stack);
