#include "unit.h"

#include "base/array.h"
#include "base/histogram.h"
#include "base/id_map.h"
#include "base/units.h"

static void id_map_agrees_with_a_plain_array(void **state)
{
	static char values[300];
	void *expected[ARRAY_SIZE(values)] = { 0 };
	struct id_map map = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int step = 0; step < 50000; step++) {
		uint64_t key = random_below(&seed, ARRAY_SIZE(values));
		void *value = random_below(&seed, 2) ? &values[key] : NULL;

		assert_ptr_equal(id_map_get(&map, key), expected[key]);
		assert_ptr_equal(value ? id_map_put(&map, key, value) : id_map_remove(&map, key),
				 expected[key]);
		expected[key] = value;
	}

	size_t position = 0;
	size_t visited = 0;

	for (char *value; (value = id_map_next(&map, &position)); visited++)
		assert_ptr_equal(value, expected[value - values]);
	assert_int_equal(visited, map.count);
	id_map_clear(&map, NULL);
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void percentiles_stay_within_the_stated_error(void **state)
{
	ARRAY(uint64_t) values = { 0 };
	struct histogram histogram = { 0 };
	uint64_t seed = 2;

	(void)state;
	for (int i = 0; i < 10000; i++) {
		ARRAY_PUSH(&values, random_below(&seed, UINT64_C(2) << (i % 40)));
		histogram_add(&histogram, values.items[i]);
	}
	ARRAY_SORT(&values, compare_values);
	for (int percent = 1; percent <= 100; percent++) {
		uint64_t truth = values.items[percent * 100 - 1];

		assert_in_range(histogram_percentile(&histogram, percent), truth - truth / 63,
				truth + truth / 63);
	}
	ARRAY_FREE(&values);
	histogram_clear(&histogram);
}

static void merged_histograms_keep_exact_moments(void **state)
{
	static const uint64_t values[] = { 2, 4, 4, 4, 5, 5, 7, 9 };
	struct histogram halves[2] = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		histogram_add(&halves[i < 3], values[i]);
	histogram_merge(&halves[0], &halves[1]);
	assert_int_equal(halves[0].min, 2);
	assert_int_equal(halves[0].max, 9);
	assert_float_equal(histogram_mean(&halves[0]), 5, 1e-6);
	assert_float_equal(histogram_sample_deviation(&halves[0]), 2.13809, 1e-5);
	assert_int_equal(histogram_count_with_bits(&halves[0], 3), 6);
	histogram_clear(&halves[0]);
	histogram_clear(&halves[1]);
}

static void units_are_short(void **state)
{
	(void)state;
	assert_string_equal(units_bytes(4096).text, "4K");
	assert_string_equal(units_bytes(3 * GIB / 2).text, "1.50G");
	assert_string_equal(units_bytes(MIB - 1).text, "1.00M");
	assert_string_equal(units_byte_change(INT64_MIN).text, "-8E");
	assert_string_equal(units_duration(312400).text, "312us");
	assert_string_equal(units_duration(5400 * NS_PER_SECOND).text, "90min");
	assert_string_equal(units_count(99999).text, "99999");
	assert_string_equal(units_count(1234567).text, "1.23M");
	assert_string_equal(units_percent(0.1234).text, "12.3%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(id_map_agrees_with_a_plain_array),
		cmocka_unit_test(percentiles_stay_within_the_stated_error),
		cmocka_unit_test(merged_histograms_keep_exact_moments),
		cmocka_unit_test(units_are_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
