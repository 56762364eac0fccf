/* The map is that of the test's own process. */
#include "unit.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/jit/perf_map.h"

struct runtime {
	char *path;
	FILE *file;
	struct perf_map *map;
};

static int set_up(void **state)
{
	struct runtime *runtime = *state = NEW(struct runtime);

	runtime->path = xasprintf("/tmp/perf-%d.map", getpid());
	runtime->file = fopen(runtime->path, "we");
	runtime->map = perf_map_create(getpid());
	return !runtime->file;
}

static int tear_down(void **state)
{
	AUTO_FREE struct runtime *runtime = *state;
	AUTO_FREE char *path = runtime->path;

	fclose(runtime->file);
	perf_map_destroy(runtime->map);
	return unlink(path);
}

/* Returns whether the map took the file as replaced. */
static bool append(struct runtime *runtime, const char *text)
{
	fputs(text, runtime->file);
	fflush(runtime->file);
	return perf_map_refresh(runtime->map);
}

static void check(const struct runtime *runtime, uint64_t address, const char *expected)
{
	uint64_t searched = 0;
	AUTO_FREE char *name = perf_map_find(runtime->map, address, &searched);

	assert_string_equal(name ? name : "", expected);
}

static void malformed_lines_are_skipped(void **state)
{
	struct runtime *runtime = *state;

	fprintf(runtime->file, "100 10 plain name\n%0100000d100 10 the end of a long line\n", 0);
	append(runtime,
	       "0x0000000000000200 0x0000000000000010 void App.run()\r\n"
	       "\nnonsense\n100\n100 10\n100 10 \r\n100 x y\n100 0 empty\n-100 10 negative\n"
	       "ffffffffffffffff 1000 wraps\n300\t10\ttabs\n");
	check(runtime, 0xff, "");
	check(runtime, 0x100, "plain name");
	check(runtime, 0x10f, "plain name");
	check(runtime, 0x110, "");
	check(runtime, 0x200, "void App.run()");
	check(runtime, 0x300, "tabs");
}

static void a_line_counts_once_it_is_complete(void **state)
{
	assert_false(append(*state, "100 10 old\n100 10 ne"));
	check(*state, 0x100, "old");
	assert_false(append(*state, "w\n"));
	check(*state, 0x100, "new");
}

static void a_rewritten_file_starts_over(void **state)
{
	struct runtime *runtime = *state;

	append(runtime, "100 10 old\n");
	fseek(runtime->file, 0, SEEK_SET);
	assert_true(append(runtime, "200 10 new\n300 10 longer\n"));
	check(runtime, 0x100, "");
	check(runtime, 0x200, "new");
}

static void searching_only_new_lines_agrees_with_painting_them_all(void **state)
{
	struct runtime *runtime = *state;
	long painted[600] = { 0 }, known[ARRAY_SIZE(painted)] = { 0 };
	uint64_t searched[ARRAY_SIZE(painted)] = { 0 };
	uint64_t seed = 1;

	for (long number = 1; number < 3000; number++) {
		uint64_t start = random_below(&seed, 500), size = 1 + random_below(&seed, 4);
		uint64_t address = random_below(&seed, ARRAY_SIZE(painted));
		AUTO_FREE char *line = xasprintf("%lx %lx %ld\n", start, size, number);

		assert_false(append(runtime, line));
		while (size--)
			painted[start + size] = number;

		AUTO_FREE char *name = perf_map_find(runtime->map, address, &searched[address]);

		if (name)
			known[address] = strtol(name, NULL, 10);
		assert_int_equal(known[address], painted[address]);
	}
}

static void the_oldest_entries_make_way(void **state)
{
	struct runtime *runtime = *state;

	for (unsigned i = 0; i < 2 * PERF_MAP_MAX_ENTRIES; i++)
		fprintf(runtime->file, "%x 1 f\n", i);
	append(runtime, "");
	check(runtime, PERF_MAP_MAX_ENTRIES - 1, "");
	check(runtime, PERF_MAP_MAX_ENTRIES, "f");
	assert_in_range(perf_map_bytes(runtime->map), MIB, 3 * MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(malformed_lines_are_skipped, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_line_counts_once_it_is_complete, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_rewritten_file_starts_over, set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			searching_only_new_lines_agrees_with_painting_them_all, set_up, tear_down),
		cmocka_unit_test_setup_teardown(the_oldest_entries_make_way, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
