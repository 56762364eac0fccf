#include "unit.h"

#include "export/chrome/nesting.h"

#define SLICES 3000

static void slices_that_nest_are_left_alone(void **state)
{
	struct nesting nesting = { 0 };

	(void)state;
	for (uint64_t i = 1; i <= SLICES; i++)
		assert_int_equal(
			nesting_place(&nesting, (struct span){ 10 * i, 10 * i + 5 }).start_ns,
			10 * i);
	assert_int_equal(nesting_place(&nesting, (struct span){ 3, 20 * SLICES }).start_ns, 3);
	ARRAY_FREE(&nesting.outermost);
}

static void random_slices_never_cross(void **state)
{
	static struct span placed[SLICES];
	struct nesting nesting = { 0 };
	uint64_t seed = 1, end_ns = 1000000;

	(void)state;
	for (size_t i = 0; i < SLICES; i++) {
		uint64_t longest = i > SLICES / 2 && random_below(&seed, 50) == 0 ? 100000 : 30;

		end_ns += random_below(&seed, 100);

		struct span asked = { end_ns - random_below(&seed, longest), end_ns };
		struct span got = placed[i] = nesting_place(&nesting, asked);

		assert_in_range(got.start_ns, asked.start_ns, end_ns);
		assert_int_equal(got.end_ns, end_ns);
		for (size_t earlier = 0; earlier < i; earlier++)
			if (placed[earlier].start_ns < got.start_ns &&
			    got.start_ns < placed[earlier].end_ns)
				fail_msg("slice %zu starts inside slice %zu", i, earlier);
	}
	ARRAY_FREE(&nesting.outermost);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slices_that_nest_are_left_alone),
		cmocka_unit_test(random_slices_never_cross),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
