#include "base/histogram.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"

#define BUCKETS (1U << HISTOGRAM_SUB_BITS)

static unsigned significant_bits(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

/* Octave 0 holds the values below BUCKETS; the buckets of octave n are 2^(n-1) wide. */
static unsigned octave_of_bits(unsigned bits)
{
	return bits > HISTOGRAM_SUB_BITS ? bits - HISTOGRAM_SUB_BITS : 0;
}

static uint64_t bucket_middle(unsigned octave, unsigned bucket)
{
	if (!octave)
		return bucket;
	return ((uint64_t)(BUCKETS + bucket) << (octave - 1)) + (UINT64_C(1) << (octave - 1)) / 2;
}

static uint64_t *buckets_of(struct histogram *histogram, unsigned octave)
{
	if (!histogram->octaves[octave])
		histogram->octaves[octave] = xcalloc(BUCKETS, sizeof(uint64_t));
	return histogram->octaves[octave];
}

void histogram_clear(struct histogram *histogram)
{
	for (unsigned octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
		free(histogram->octaves[octave]);
	*histogram = (struct histogram){ 0 };
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	unsigned octave = octave_of_bits(significant_bits(value));

	buckets_of(histogram, octave)[(octave ? value >> (octave - 1) : value) % BUCKETS]++;
	histogram->min = histogram->count ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->count++;
	histogram->sum += value;
	histogram->sum_of_squares += (double)value * (double)value;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return;
	for (unsigned octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
		for (unsigned bucket = 0; from->octaves[octave] && bucket < BUCKETS; bucket++)
			buckets_of(into, octave)[bucket] += from->octaves[octave][bucket];
	into->min = into->count ? MIN(into->min, from->min) : from->min;
	into->max = MAX(into->max, from->max);
	into->count += from->count;
	into->sum += from->sum;
	into->sum_of_squares += from->sum_of_squares;
}

double histogram_mean(const struct histogram *histogram)
{
	return histogram->count ? (double)histogram->sum / (double)histogram->count : 0;
}

double histogram_sample_deviation(const struct histogram *histogram)
{
	if (histogram->count < 2 || histogram->min == histogram->max)
		return 0;

	double spread =
		histogram->sum_of_squares - histogram_mean(histogram) * (double)histogram->sum;

	return sqrt(fmax(spread, 0) / (double)(histogram->count - 1));
}

uint64_t histogram_percentile(const struct histogram *histogram, double percent)
{
	uint64_t rank = (uint64_t)ceil(percent * (double)histogram->count / 100);
	uint64_t seen = 0;

	if (rank >= histogram->count)
		return histogram->max;
	if (rank <= 1)
		return histogram->min;
	for (unsigned octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
		for (unsigned bucket = 0; histogram->octaves[octave] && bucket < BUCKETS;
		     bucket++) {
			seen += histogram->octaves[octave][bucket];
			if (seen >= rank)
				return MIN(MAX(bucket_middle(octave, bucket), histogram->min),
					   histogram->max);
		}
	}
	return histogram->max;
}

uint64_t histogram_count_with_bits(const struct histogram *histogram, unsigned bits)
{
	unsigned octave = octave_of_bits(bits);
	uint64_t count = 0;

	for (unsigned bucket = 0; histogram->octaves[octave] && bucket < BUCKETS; bucket++)
		if (octave || significant_bits(bucket) == bits)
			count += histogram->octaves[octave][bucket];
	return count;
}
