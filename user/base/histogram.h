/*
 * The distribution of a stream of values in bounded memory. Count, extremes, mean and deviation are
 * exact. Each power of two is cut into 32 buckets, so a percentile is within 1.6% of the truth.
 * A zeroed histogram is empty.
 */
#pragma once

#include <stdint.h>

#define HISTOGRAM_SUB_BITS 5
#define HISTOGRAM_OCTAVES (64 - HISTOGRAM_SUB_BITS + 1)

struct histogram {
	uint64_t count, sum, min, max;
	double sum_of_squares;
	uint64_t *octaves[HISTOGRAM_OCTAVES]; /* the buckets of each, allocated at first use */
};

/* Leaves the histogram empty and usable. */
void histogram_clear(struct histogram *histogram);

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* These give 0 when there are too few values. */
double histogram_mean(const struct histogram *histogram);
double histogram_sample_deviation(const struct histogram *histogram);
/* The nearest-rank percentile; @percent is from 0 to 100. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);

/* How many values have exactly @bits significant bits: 0 for zero, n for 2^(n-1) to 2^n - 1. */
uint64_t histogram_count_with_bits(const struct histogram *histogram, unsigned bits);
