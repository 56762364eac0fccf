/* Takes a run's distributions from the model, since tables hold only their summaries. */
#pragma once

#include "diff/run.h"

void timings_take_latencies(struct run *run, const struct model *model);
void timings_take_functions(struct run *run, const struct model *model);
