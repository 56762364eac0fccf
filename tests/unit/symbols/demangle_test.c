#include "unit.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/elf/demangle.h"

static const char *const examples[][2] = {
	{ "malloc", "malloc" },
	{ "grow.constprop.0", "grow.constprop.0" },
	{ "grow.llvm.1234567", "grow" },
	{ "_Znwm", "operator new" },
	{ "_ZN4shop6BasketIlE3addElPKc.cold", "shop::Basket<long>::add" },
	{ "_ZN5alloc7raw_vec11finish_grow17h0123456789abcdefE", "alloc::raw_vec::finish_grow" },
	{ "_RNvNtCs1234_4shop6basket3add", "shop::basket::add" },
	{ "_Z", "_Z" },
};

static void check(const char *symbol, const char *expected)
{
	AUTO_FREE char *name = demangle(symbol);

	assert_string_equal(name, expected);
}

static void names_lose_parameters_and_hashes(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		check(examples[i][0], examples[i][1]);
}

static void a_long_name_loses_template_arguments_before_its_end(void **state)
{
	AUTO_FREE char *nested = xasprintf("_ZN4shop6BasketI3BoxI300x%0299dEElsEi", 0);
	AUTO_FREE char *plain = xasprintf("%0196d\xc3\xa9 and more", 0);
	AUTO_FREE char *cut = xasprintf("%0196d...", 0);

	(void)state;
	check(nested, "shop::Basket<Box<> >::operator<<");
	check(plain, cut);
}

static void names_built_to_explode_are_cut_off(void **state)
{
	static const char lifetimes[] = "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE";
	char doubling[512] = "_Z1fI1pIiiE";

	(void)state;
	/* Each argument is a pair of the one before. */
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
		sprintf(strchr(doubling, '\0'), "S0_IS%c_S%c_E", *digit, *digit);
	sprintf(strchr(doubling, '\0'), "Evv");

	AUTO_FREE char *name = demangle(doubling);

	assert_memory_equal(name, "f<p<int, int>, p<", strlen("f<p<int, int>, p<"));
	assert_in_range(strlen(name), 1, FUNCTION_NAME_MAX);
	check(lifetimes, lifetimes);
}

static void a_vast_type_is_not_searched_for_a_pack(void **state)
{
	char symbol[1024] = "_Z1fIDp1qI1pIiiE";

	(void)state;
	for (const char *digit = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		sprintf(strchr(symbol, '\0'), "S1_IS%c_S%c_S%c_E", *digit, *digit, *digit);
	sprintf(strchr(symbol, '\0'), "EEvv");

	AUTO_FREE char *name = demangle(symbol);

	assert_memory_equal(name, symbol, FUNCTION_NAME_MAX / 2);
}

static void damaged_names_stay_within_the_limit(void **state)
{
	static const char alphabet[] = "_0123456789BCEFGILMNRSTXZabchilpv$.<>";
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		AUTO_FREE char *symbol = xstrdup(examples[round % ARRAY_SIZE(examples)][0]);

		for (int i = 0; i < 3; i++)
			symbol[random_below(&seed, strlen(symbol))] =
				alphabet[random_below(&seed, strlen(alphabet))];

		AUTO_FREE char *name = demangle(symbol);

		assert_in_range(strlen(name), 1, FUNCTION_NAME_MAX);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_lose_parameters_and_hashes),
		cmocka_unit_test(a_long_name_loses_template_arguments_before_its_end),
		cmocka_unit_test(names_built_to_explode_are_cut_off),
		cmocka_unit_test(a_vast_type_is_not_searched_for_a_pack),
		cmocka_unit_test(damaged_names_stay_within_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
