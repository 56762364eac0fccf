/*
 * A sample of values for statistics: every value up to a limit, and a histogram beyond it. Count,
 * sum, extremes and deviation are always exact. A zeroed distribution is empty.
 */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/histogram.h"

#define DISTRIBUTION_EXACT_VALUES 10000

struct distribution {
	uint64_t count, sum, min, max;
	double spread; /* the sum of squared distances from the mean; NAN if a summary lacked it */
	bool summarised; /* some values came only as a sum, so there are no extremes or ranks */
	ARRAY(uint64_t) values;
	struct histogram *sketch; /* once there is one, it holds all the values */
};

/* Leaves the distribution empty and usable. */
void distribution_clear(struct distribution *distribution);

void distribution_add(struct distribution *distribution, uint64_t value);
/* @variance is that of the sample, or NAN. */
void distribution_add_summary(struct distribution *distribution, uint64_t count, uint64_t sum,
			      double variance);
void distribution_add_histogram(struct distribution *distribution, const struct histogram *from);
void distribution_merge(struct distribution *into, const struct distribution *from);
/* Gives up the exact values before the limit is reached. */
void distribution_coarsen(struct distribution *distribution);

static inline bool distribution_has_values(const struct distribution *distribution)
{
	return distribution->count && !distribution->summarised;
}

/* These give NAN when the values do not tell. */
double distribution_mean(const struct distribution *distribution);
double distribution_deviation(const struct distribution *distribution);
/* Half the width of the mean's 95% Student-t interval. */
double distribution_margin(const struct distribution *distribution);
/* Between two values, it is interpolated as NumPy does. @percent is from 0 to 100. */
double distribution_percentile(const struct distribution *distribution, double percent);

/* The two-sample Kolmogorov-Smirnov test. */
struct ks_test {
	double distance, p_value;
};

struct ks_test distribution_compare(const struct distribution *a, const struct distribution *b);
