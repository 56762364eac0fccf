/* Unwinds one sample, through native frames and those of its process's runtimes. */
#pragma once

#include "symbols/locator.h"
#include "symbols/runtimes.h"

/* Fills @trail, and returns whether it reaches the outermost frame. */
bool walk_stack(struct lookup *lookup, const struct runtimes *runtimes,
		const struct stack_image *sample, struct trail *trail);
