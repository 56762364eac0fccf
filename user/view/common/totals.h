/* Figures for all targets together, since counting started. */
#pragma once

#include "view/common/scene.h"

uint64_t totals_period_ns(const struct scene *scene);
struct fault_counts totals_faults(const struct scene *scene);
uint64_t totals_fault_ns(const struct scene *scene);
/* With each page counted once: now or, if none is left, just before the last exit. */
uint64_t totals_real_bytes(const struct scene *scene);
/* Whether the peak may have been higher at a moment that was not seen. */
bool totals_peak_is_lower_bound(const struct scene *scene);
