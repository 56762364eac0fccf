/* Sets a heap's blocks against the resident pages: who pins which, and what could be given back. */
#pragma once

#include "model/memory/map/space.h"
#include "model/stack/stack_table.h"

/* As at @time_ns, or as when the watch was stopped. The caller frees the rows. */
struct heap_reckoning heap_reckon(const struct space *space, const struct stack_table *stacks,
				  uint64_t time_ns);
