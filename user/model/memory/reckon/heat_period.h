/* Sets the touched pages against the resident ones, at the end of a period. */
#pragma once

#include "model/memory/map/space.h"

/* The space must have its heat. */
void heat_end_period(struct space *space, const struct period_event *period, uint64_t time_ns);
