#include "base/probability.h"

#include <assert.h>
#include <math.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define NORMAL_95 1.959963984540054
#define EXPANSION_FREEDOM 100 /* from here on the expansion is right to nine digits */
#define BISECTIONS 50
#define EXACT_SAMPLE 10000
#define CHEAP_LATTICE 1000000
#define NEGLIGIBLE_P 1e-30
#define SERIES_TERMS 100

/* P(|T| < sqrt(freedom) * tan(angle)); Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double student_mass_within(double angle, uint64_t freedom)
{
	double cosine = cos(angle);
	double term = freedom % 2 ? cosine : 1;
	double sum = 0;

	for (uint64_t power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

/* Abramowitz and Stegun, 26.7.5. */
static double student_t_by_expansion(double freedom)
{
	const double square = NORMAL_95 * NORMAL_95;
	double first = (square + 1) / 4;
	double second = ((5 * square + 16) * square + 3) / 96;
	double third = (((3 * square + 19) * square + 17) * square - 15) / 384;
	double fourth =
		((((79 * square + 776) * square + 1482) * square - 1920) * square - 945) / 92160;

	return NORMAL_95 *
	       (1 + (first + (second + (third + fourth / freedom) / freedom) / freedom) / freedom);
}

double student_t_95(uint64_t freedom)
{
	double low = 0;
	double high = M_PI_2;

	if (freedom >= EXPANSION_FREEDOM)
		return student_t_by_expansion((double)freedom);
	for (int step = 0; step < BISECTIONS; step++) {
		double middle = (low + high) / 2;

		if (student_mass_within(middle, freedom) < 0.95)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)freedom) * tan(low);
}

/* Kolmogorov's limit, with Vrbik's correction (2018) for a finite sample. */
static double asymptotic_p(double size, double distance)
{
	double scaled = sqrt(size) * distance;
	double x = scaled + 1 / (6 * sqrt(size)) + (scaled - 1) / (4 * size);
	double sum = 0;

	if (x < 0.15)
		return 1;
	for (int k = SERIES_TERMS; k > 0; k--)
		sum = exp(-2.0 * k * k * x * x) - sum;
	return fmin(2 * sum, 1);
}

/*
 * Each order of the pooled values is a path from (0, 0) to (first, second). This finds the share of
 * paths that reach |i * second - j * first| >= limit, a row at a time. Counting those that leave
 * the band, not those that stay, keeps a small result precise (Viehmann, 2021).
 */
static double exact_p(int64_t first, int64_t second, int64_t limit)
{
	assert(first > 0);

	AUTO_FREE double *escaped = xcalloc(second + 1, sizeof(*escaped));

	for (int64_t j = 0; j <= second; j++)
		escaped[j] = j * first >= limit;
	for (int64_t i = 1, low = 0; i <= first; i++) {
		int64_t high = MIN((i * second + limit - 1) / first, second);

		for (; i * second - low * first >= limit; low++)
			escaped[low] = 1;
		for (int64_t j = MAX(low, 1); j <= high; j++)
			escaped[j] = escaped[j] * ((double)i / (double)(i + j)) +
				     escaped[j - 1] * ((double)j / (double)(i + j));
	}
	return escaped[second];
}

double kolmogorov_smirnov_p(uint64_t first, uint64_t second, double distance)
{
	double lattice = (double)first * (double)second;
	double rough = asymptotic_p(lattice / ((double)first + (double)second), distance);

	if (distance * lattice < 0.5)
		return 1;
	if (MAX(first, second) > EXACT_SAMPLE || (lattice > CHEAP_LATTICE && rough < NEGLIGIBLE_P))
		return rough;
	return fmin(exact_p((int64_t)first, (int64_t)second, llround(distance * lattice)), 1);
}
