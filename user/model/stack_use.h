/* Which stacks the model still needs, so that a long trace can give the others' ids to new ones. */
#pragma once

#include "event/event.h"

struct model;

/* Those that hold memory, are about to, or have done the most. */
void stack_use_mark(const struct model *model, struct stack_set *needed);
void stack_use_drop(struct model *model, const struct stacks_dropped_event *event);
