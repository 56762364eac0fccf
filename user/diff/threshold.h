/* The conditions of --fail-if. */
#pragma once

#include "diff/run.h"

enum threshold_basis {
	BASIS_VALUE,   /* peak_rss>1G */
	BASIS_CHANGE,  /* peak_rss>+10M */
	BASIS_PERCENT, /* peak_rss>+10% */
};

struct threshold {
	char *text;
	char *function; /* whose mean time it is about; NULL for a metric */
	enum metric metric;
	enum threshold_basis basis;
	bool below, inclusive;
	long double limit;
};

struct thresholds {
	ARRAY(struct threshold) all;
};

void thresholds_clear(struct thresholds *thresholds);

struct verdict {
	struct figure old, new;
	enum unit unit;
	bool is_doubtful; /* a run is incomplete */
	bool decided;     /* not if a run lacks the figure, or passes only in doubt */
	bool crossed;
};

struct verdict threshold_judge(const struct threshold *threshold, const struct run *old,
			       const struct run *new);
