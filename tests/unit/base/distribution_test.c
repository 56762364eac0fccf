/* The expected values are SciPy 1.10's, with seq(n, m, o) = [o + (i*i*7919 + i*104729) % m]. */
#include <math.h>

#include "base/distribution.h"
#include "base/probability.h"
#include "import/imported.h"

#define DISTRIBUTION(variable) CLEANUP(distribution_clear) struct distribution variable

struct sequence {
	uint64_t count, modulus, offset;
};

static struct distribution distribution_of(struct sequence sequence)
{
	struct distribution distribution = { 0 };

	for (uint64_t i = 0; i < sequence.count; i++)
		distribution_add(&distribution,
				 sequence.offset + (i * i * 7919 + i * 104729) % sequence.modulus);
	return distribution;
}

static void student_t_matches_scipy(void **state)
{
	/* stats.t.ppf(0.975, freedom), whose own error is up to 5e-9. */
	static const struct {
		uint64_t freedom;
		double t;
	} cases[] = {
		{ 1, 12.706204736432095 },    { 2, 4.302652729911275 },
		{ 3, 3.182446305284263 },     { 4, 2.7764451051977987 },
		{ 9, 2.2621571627409915 },    { 30, 2.0422724563012373 },
		{ 99, 1.9842169515086827 },   { 100, 1.9839715184496334 },
		{ 1000, 1.9623390808264074 }, { 1000000, 1.9599663568141066 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_true(fabs(student_t_95(cases[i].freedom) - cases[i].t) < 1e-8);
}

static void summaries_match_scipy(void **state)
{
	/*
	 * x = seq(count, 1009, 5); np.median(x), np.percentile(x, 99), np.mean(x), np.std(x,
	 * ddof=1), stats.t.interval(0.95, count - 1, np.mean(x), stats.sem(x))[1]
	 */
	static const struct {
		uint64_t count;
		double median, p99, mean, deviation, high;
	} cases[] = {
		{ 7, 318, 983.08, 422, 386.9185960896684, 779.8400181945667 },
		{ 10, 486, 986.83, 464.3, 370.03905199316466, 729.0099913154534 },
		{ 1000, 497, 1007.02, 513.52, 295.71680714837635, 531.8706135065434 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		DISTRIBUTION(x) = distribution_of((struct sequence){ cases[i].count, 1009, 5 });

		assert_close(distribution_percentile(&x, 50), cases[i].median);
		assert_close(distribution_percentile(&x, 99), cases[i].p99);
		assert_close(distribution_mean(&x), cases[i].mean);
		assert_close(distribution_deviation(&x), cases[i].deviation);
		assert_true(fabs(cases[i].mean + distribution_margin(&x) - cases[i].high) < 1e-5);
	}
}

static void the_ks_test_matches_scipy(void **state)
{
	/* stats.ks_2samp(seq(*a), seq(*b)) */
	static const struct {
		struct sequence a, b;
		double distance, p_value;
	} cases[] = {
		{ { 1, 10, 0 }, { 1, 10, 20 }, 1, 1 },
		{ { 5, 100, 0 }, { 5, 100, 0 }, 0, 1 },
		{ { 5, 100, 0 }, { 5, 100, 30 }, 0.6, 0.35714285714285715 },
		{ { 12, 1000, 0 }, { 7, 1000, 300 }, 0.7142857142857143, 0.009764229578471064 },
		{ { 40, 10, 0 }, { 60, 10, 1 }, 0.4, 0.0006636003719628766 },
		{ { 50, 50, 0 }, { 50, 50, 100 }, 1, 1.9823306042836678e-29 },
		{ { 300, 1009, 0 }, { 200, 1009, 90 }, 0.12833333333333333, 0.03604953726497704 },
		{ { 10000, 100003, 0 },
		  { 9000, 100003, 2500 },
		  0.02907777777777778,
		  0.0006485958260987863 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		DISTRIBUTION(a) = distribution_of(cases[i].a);
		DISTRIBUTION(b) = distribution_of(cases[i].b);

		assert_close(distribution_compare(&a, &b).distance, cases[i].distance);
		assert_close(distribution_compare(&a, &b).p_value, cases[i].p_value);
		assert_close(distribution_compare(&b, &a).p_value, cases[i].p_value);
	}
}

static void large_samples_get_an_approximate_p_value(void **state)
{
	/* stats.ks_2samp(seq(20000, 100003, 0), seq(15000, 100003, 1500)) */
	const double distance = 0.01746666666666674;
	const double p_value = 0.010583333936780624;
	DISTRIBUTION(a) = distribution_of((struct sequence){ 20000, 100003, 0 });
	DISTRIBUTION(b) = distribution_of((struct sequence){ 15000, 100003, 1500 });
	struct ks_test sketched = distribution_compare(&a, &b);

	(void)state;
	assert_true(fabs(kolmogorov_smirnov_p(20000, 15000, distance) / p_value - 1) < 0.002);
	assert_true(sketched.distance <= distance && sketched.distance > 0.9 * distance);
}

static void a_sketch_keeps_to_its_stated_error(void **state)
{
	DISTRIBUTION(x) = distribution_of((struct sequence){ 50000, 100003, 0 });
	DISTRIBUTION(full) = distribution_of((struct sequence){ DISTRIBUTION_EXACT_VALUES, 99, 0 });

	(void)state;
	assert_null(full.sketch);
	assert_non_null(x.sketch);
	assert_int_equal(x.values.count, 0);
	/* x = seq(50000, 100003, 0); np.median(x), np.mean(x), np.std(x, ddof=1) */
	assert_true(fabs(distribution_percentile(&x, 50) / 50355.5 - 1) < 0.016);
	assert_close(distribution_mean(&x), 50246.78864);
	assert_close(distribution_deviation(&x), 28787.23118943602);
}

static void a_large_offset_costs_no_precision(void **state)
{
	DISTRIBUTION(x) = distribution_of((struct sequence){ 1000, 1009, 100 * NS_PER_SECOND });

	(void)state;
	assert_true(fabs(distribution_deviation(&x) - 295.71680714837635) < 1e-4);
}

static void too_few_values_give_no_figure(void **state)
{
	DISTRIBUTION(none) = { 0 };
	DISTRIBUTION(one) = distribution_of((struct sequence){ 1, 1, 7 });

	(void)state;
	assert_true(isnan(distribution_mean(&none)) && isnan(distribution_percentile(&none, 50)));
	assert_true(isnan(distribution_deviation(&one)) && isnan(distribution_margin(&one)));
	assert_true(isnan(distribution_compare(&none, &one).p_value));
	assert_close(distribution_percentile(&one, 50), 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(student_t_matches_scipy),
		cmocka_unit_test(summaries_match_scipy),
		cmocka_unit_test(the_ks_test_matches_scipy),
		cmocka_unit_test(large_samples_get_an_approximate_p_value),
		cmocka_unit_test(a_sketch_keeps_to_its_stated_error),
		cmocka_unit_test(a_large_offset_costs_no_precision),
		cmocka_unit_test(too_few_values_give_no_figure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
