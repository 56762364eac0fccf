/* Tests the conditions of --fail-if, and says what comes of them. */
#pragma once

#include "diff/threshold.h"
#include "view/common/view.h"

struct judgement {
	bool crossed;
	bool undecided; /* a condition that cannot be tested must not look like one that passed */
};

/* Adds to @judgement. */
void budget_judge(const struct thresholds *thresholds, const struct run *old, const struct run *new,
		  struct judgement *judgement);
/* For one run, whose model has seen all of it, and conditions on values alone. */
struct judgement budget_judge_alone(const struct thresholds *thresholds,
				    const struct view_context *end, bool cut_off);
