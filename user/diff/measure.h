/* Takes the figures of a run from its model. */
#pragma once

#include "diff/run.h"

/* Takes all but some parts of the peaks, from a model that has seen the whole run. */
void run_take_final(struct run *run, const struct view_context *context);
/* Takes the parts of @peak from a model that stands at that moment. */
void run_take_peak(struct run *run, const struct view_context *context, enum metric peak);
