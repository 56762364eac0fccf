#include "unit.h"

#include "cli/options/quantity.h"

#define REFUSED UINT64_MAX

struct example {
	const char *text;
	uint64_t value;
};

static void check(int (*parse)(const char *, uint64_t *, struct error *),
		  const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct error error;
		uint64_t value;

		if (parse(examples[i].text, &value, &error)) {
			assert_non_null(strstr(error.message, examples[i].text));
			value = REFUSED;
		}
		if (value != examples[i].value)
			fail_msg("'%s' gave %ju", examples[i].text, (uintmax_t)value);
	}
}

static void times_are_exact(void **state)
{
	static const struct example examples[] = {
		{ "0", 0 },
		{ "2", 2000000000 },
		{ "0.1", 100000000 },
		{ ".5s", 500000000 },
		{ "500ms", 500000000 },
		{ " 250 us ", 250000 },
		{ "7µs", 7000 },
		{ "1.5m", 90000000000 },
		{ "1h30min", 5400000000000 },
		{ "2 Seconds", 2000000000 },
		{ "86400.000000001", 86400000000001 },
		{ "0.30000000000000004", 300000000 },
		{ "", REFUSED },
		{ "-1", REFUSED },
		{ "0,5", REFUSED },
		{ "1.2.3", REFUSED },
		{ "1 2", REFUSED },
		{ "1m30", REFUSED },
		{ "5x", REFUSED },
		{ "1e3", REFUSED },
		{ "nan", REFUSED },
		{ "1.5ns", REFUSED },
		{ "999999d", REFUSED },
		{ "99999999999999999999999", REFUSED },
	};

	(void)state;
	check(quantity_parse_time, examples, ARRAY_SIZE(examples));
}

static void sizes_are_in_powers_of_1024(void **state)
{
	static const struct example examples[] = {
		{ "4096", 4096 },      { "64k", 64 * KIB },   { "32M", 32 * MIB },
		{ "32MiB", 32 * MIB }, { "32 mb", 32 * MIB }, { "1.5G", 3 * GIB / 2 },
		{ "512B", 512 },       { "1.5", REFUSED },    { "M", REFUSED },
		{ "4K4", REFUSED },    { "1,024", REFUSED },  { "99999999T", REFUSED },
	};

	(void)state;
	check(quantity_parse_size, examples, ARRAY_SIZE(examples));
}

static void address_ranges_leave_out_their_end(void **state)
{
	static const char *const ranges[] = { "7f00a000-7f00c000", "0x7F00A000 - 0x7F00C000",
					      "7f00a000+8K", "7f00a000+0x2000" };
	static const char *const mistakes[] = {
		"", "-5", "heap", "2000-1000", "1000-", "1000+0", "1000,2000", "ffffffffffffffff+4K"
	};
	struct bounds bounds;
	struct error error;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		assert_int_equal(quantity_parse_addresses(ranges[i], &bounds, &error), 0);
		assert_int_equal(bounds.low, 0x7f00a000);
		assert_int_equal(bounds.high, 0x7f00bfff);
	}
	assert_int_equal(quantity_parse_addresses("1234", &bounds, &error), 0);
	assert_true(bounds.low == 0x1234 && bounds.high == 0x1234);
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		assert_int_equal(quantity_parse_addresses(mistakes[i], &bounds, &error), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_are_exact),
		cmocka_unit_test(sizes_are_in_powers_of_1024),
		cmocka_unit_test(address_ranges_leave_out_their_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
