/* Frees the ids of stacks that nothing needs any more, before they run out. */
#pragma once

#include "capture/ring/state.h"

/* Before each new sample. */
void stack_ids_recycle(struct capture *capture);
