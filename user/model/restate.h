/* Says the model's state again as events, from which a new model can take over. */
#pragma once

#include "model/model.h"

/*
 * Sends a start event that is marked as continued, the state with CAUSE_INITIAL, and a ready event.
 * It sends no stack definitions: a receiver that needs one asks for it below.
 */
void model_restate(const struct model *model, uint64_t time_ns, const struct event_sink *sink);

/* Returns false if the model does not know the stack. The event points into the model. */
bool model_restate_stack(const struct model *model, uint32_t id, struct stack_event *stack);

/* Whether events of @type set lasting state. A test checks that each such type is restated. */
bool model_restates(enum event_type type);
