/* Compares runs, and gives the result as tables. */
#pragma once

#include "diff/threshold.h"

struct diff;

/* The arguments must outlive the result. */
struct diff *diff_create(const struct run *old, const struct thresholds *thresholds);
void diff_destroy(struct diff *diff);

/* Returns false, and adds nothing, if the runs have no metric in common. */
bool diff_add(struct diff *diff, const struct run *new);
const struct report *diff_report(const struct diff *diff);
