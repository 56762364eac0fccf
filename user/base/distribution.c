#include "base/distribution.h"

#include <math.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "base/probability.h"

void distribution_clear(struct distribution *distribution)
{
	if (distribution->sketch)
		histogram_clear(distribution->sketch);
	free(distribution->sketch);
	ARRAY_FREE(&distribution->values);
	*distribution = (struct distribution){ 0 };
}

void distribution_coarsen(struct distribution *distribution)
{
	if (distribution->sketch)
		return;
	distribution->sketch = NEW(struct histogram);
	ARRAY_FOR_EACH(value, &distribution->values)
		histogram_add(distribution->sketch, *value);
	ARRAY_FREE(&distribution->values);
}

/* Chan's update, which keeps its precision where a sum of squares would cancel. */
static inline void merge_moments(struct distribution *into, const struct distribution *from)
{
	if (into->count) {
		double ours = (double)into->count;
		double theirs = (double)from->count;
		double gap = (double)from->sum * ours - (double)into->sum * theirs;

		into->spread += gap * gap / (ours * theirs * (ours + theirs));
	}
	into->spread += from->spread;
	into->min = into->count ? MIN(into->min, from->min) : from->min;
	into->max = MAX(into->max, from->max);
	into->count = saturating_add(into->count, from->count);
	into->sum = saturating_add(into->sum, from->sum);
	into->summarised |= from->summarised;
}

static void keep_value(struct distribution *distribution, uint64_t value)
{
	if (distribution->values.count == DISTRIBUTION_EXACT_VALUES)
		distribution_coarsen(distribution);
	if (distribution->sketch)
		histogram_add(distribution->sketch, value);
	else
		ARRAY_PUSH(&distribution->values, value);
}

void distribution_add(struct distribution *distribution, uint64_t value)
{
	const struct distribution one = { .count = 1, .sum = value, .min = value, .max = value };

	merge_moments(distribution, &one);
	keep_value(distribution, value);
}

void distribution_add_summary(struct distribution *distribution, uint64_t count, uint64_t sum,
			      double variance)
{
	const struct distribution summary = {
		.count = count,
		.sum = sum,
		.spread = count > 1 ? variance * (double)(count - 1) : 0,
		.summarised = true,
	};

	distribution_merge(distribution, &summary);
}

void distribution_add_histogram(struct distribution *distribution, const struct histogram *from)
{
	struct histogram sketch = *from;
	double deviation = histogram_sample_deviation(from);
	const struct distribution whole = {
		.count = from->count,
		.sum = from->sum,
		.min = from->min,
		.max = from->max,
		.spread = deviation * deviation * ((double)from->count - 1),
		.sketch = &sketch,
	};

	distribution_merge(distribution, &whole);
}

void distribution_merge(struct distribution *into, const struct distribution *from)
{
	if (!from->count)
		return;
	merge_moments(into, from);
	ARRAY_FOR_EACH(value, &from->values)
		keep_value(into, *value);
	if (from->sketch) {
		distribution_coarsen(into);
		histogram_merge(into->sketch, from->sketch);
	}
}

double distribution_mean(const struct distribution *distribution)
{
	return distribution->count ? (double)distribution->sum / (double)distribution->count : NAN;
}

double distribution_deviation(const struct distribution *distribution)
{
	if (distribution->count < 2)
		return NAN;
	return sqrt(distribution->spread / (double)(distribution->count - 1));
}

double distribution_margin(const struct distribution *distribution)
{
	if (distribution->count < 2)
		return NAN;
	return student_t_95(distribution->count - 1) * distribution_deviation(distribution) /
	       sqrt((double)distribution->count);
}

static int smallest_first(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t *copy_values(const struct distribution *distribution)
{
	size_t count = distribution->values.count;

	return memcpy(xreallocarray(NULL, count, sizeof(uint64_t)), distribution->values.items,
		      count * sizeof(uint64_t));
}

static uint64_t *sorted_values(const struct distribution *distribution)
{
	uint64_t *values = copy_values(distribution);

	qsort(values, distribution->values.count, sizeof(*values), smallest_first);
	return values;
}

/* Moves the values up to @bound to the front, with no branch to mispredict; returns how many. */
static size_t partition(uint64_t *values, size_t count, uint64_t bound)
{
	size_t front = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i];

		values[i] = values[front];
		values[front] = value;
		front += value <= bound;
	}
	return front;
}

/* Quickselect: puts the value of @rank in its place, with none smaller after it. */
static void select_rank(uint64_t *values, size_t count, size_t rank)
{
	while (count > 1) {
		uint64_t pivot = values[hash_u64(count) % count];
		size_t front = partition(values, count, pivot);

		if (front == count) {
			front = pivot ? partition(values, count, pivot - 1) : 0;
			if (rank >= front)
				return;
		}
		if (rank < front) {
			count = front;
		} else {
			values += front;
			count -= front;
			rank -= front;
		}
	}
}

double distribution_percentile(const struct distribution *distribution, double percent)
{
	if (!distribution_has_values(distribution))
		return NAN;
	if (distribution->sketch)
		return (double)histogram_percentile(distribution->sketch, percent);

	AUTO_FREE uint64_t *values = copy_values(distribution);
	double position = percent / 100 * (double)(distribution->count - 1);
	size_t rank = (size_t)position;
	uint64_t next = distribution->max;

	select_rank(values, distribution->count, rank);
	for (size_t i = rank + 1; i < distribution->count; i++)
		next = MIN(next, values[i]);
	return (double)values[rank] + (double)(next - values[rank]) * (position - (double)rank);
}

/* In steps of 1 / (a->count * b->count), so that it is exact. */
static uint64_t distance_of_values(const struct distribution *a, const struct distribution *b)
{
	AUTO_FREE uint64_t *ours = sorted_values(a);
	AUTO_FREE uint64_t *theirs = sorted_values(b);
	uint64_t distance = 0;

	for (uint64_t i = 0, j = 0; i < a->count && j < b->count;) {
		uint64_t value = MIN(ours[i], theirs[j]);

		while (i < a->count && ours[i] == value)
			i++;
		while (j < b->count && theirs[j] == value)
			j++;
		distance = MAX(distance,
			       MAX(i * b->count, j * a->count) - MIN(i * b->count, j * a->count));
	}
	return distance;
}

static double share_in_bucket(const struct histogram *histogram, unsigned octave, unsigned bucket)
{
	const uint64_t *buckets = histogram->octaves[octave];

	return buckets ? (double)buckets[bucket] / (double)histogram->count : 0;
}

/* Only the edges of buckets are tried, so it can fall short of the true distance. */
static double distance_of_sketches(const struct distribution *a, const struct distribution *b)
{
	struct distribution ours = { 0 };
	struct distribution theirs = { 0 };
	double gap = 0;
	double distance = 0;

	distribution_coarsen(&ours);
	distribution_merge(&ours, a);
	distribution_coarsen(&theirs);
	distribution_merge(&theirs, b);
	for (unsigned octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
		for (unsigned bucket = 0; bucket < 1U << HISTOGRAM_SUB_BITS; bucket++) {
			gap += share_in_bucket(ours.sketch, octave, bucket) -
			       share_in_bucket(theirs.sketch, octave, bucket);
			distance = fmax(distance, fabs(gap));
		}
	}
	distribution_clear(&ours);
	distribution_clear(&theirs);
	return fmin(distance, 1);
}

struct ks_test distribution_compare(const struct distribution *a, const struct distribution *b)
{
	if (!distribution_has_values(a) || !distribution_has_values(b))
		return (struct ks_test){ NAN, NAN };

	double distance = a->sketch || b->sketch ? distance_of_sketches(a, b)
						 : (double)distance_of_values(a, b) /
							   (double)(a->count * b->count);

	return (struct ks_test){ distance, kolmogorov_smirnov_p(a->count, b->count, distance) };
}
