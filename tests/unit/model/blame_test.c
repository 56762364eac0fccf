/* Which frame of a stack is the user's own. */
#include "unit.h"

#include "base/macros.h"
#include "model/stack/blame.h"
#include "model/stack/origin.h"

static void a_name_ends_where_its_module_begins(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "f (libc.so.6)", "f" },
		{ "f (shop (copy))", "f" },
		{ "f (shop :-))", "f" },
		{ "(anonymous namespace)::f (shop)", "(anonymous namespace)::f" },
		{ "apply<void (int)> (shop)", "apply<void (int)>" },
		{ "shop+0x10", "shop+0x10" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(frame_function_length(cases[i][0]), strlen(cases[i][1]));
}

static void go_reaches_its_heap_through_cgo(void **state UNUSED)
{
	const char *const frames[] = { "mmap (libc.so.6)", "x_cgo_mmap (shop)",
				       "runtime.sysMap (shop)", "main.remember (shop)" };
	struct blame blame = blame_stack(frames, NULL, ARRAY_SIZE(frames));

	assert_int_equal(blame.frame, 3);
	assert_int_equal(blame.manager, MANAGER_GO);
}

static void rusts_library_and_crates_are_passed_over(void **state UNUSED)
{
	const char *const frames[] = { "grow (shop)", "parse (shop)", "load (shop)" };
	const struct frame_place places[] = {
		{ "/usr/src/rustc-1.63.0/library/alloc/src/raw_vec.rs", 1, LANGUAGE_RUST },
		{ "/home/a/.cargo/registry/src/csv/reader.rs", 2, LANGUAGE_RUST },
		{ "/home/a/shop/src/main.rs", 3, LANGUAGE_RUST },
	};

	assert_int_equal(blame_stack(frames, places, ARRAY_SIZE(frames)).frame, 2);
}

static void an_installed_commands_package_is_its_own_code(void **state UNUSED)
{
	const char *const frames[] = { "decode (a)", "load (b)", "main (c)", "<module> (d)" };
	struct frame_place places[] = {
		{ "/usr/lib/python3.11/json/decoder.py", 1, LANGUAGE_PYTHON },
		{ "/usr/lib/python3/dist-packages/shop/prices.py", 2, LANGUAGE_PYTHON },
		{ "/usr/lib/python3/dist-packages/shop/cli.py", 3, LANGUAGE_PYTHON },
		{ "/usr/bin/shop", 4, LANGUAGE_PYTHON },
	};

	assert_int_equal(blame_stack(frames, places, ARRAY_SIZE(frames)).frame, 1);
	places[3].file = "/home/a/report.py";
	assert_int_equal(blame_stack(frames, places, ARRAY_SIZE(frames)).frame, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_ends_where_its_module_begins),
		cmocka_unit_test(go_reaches_its_heap_through_cgo),
		cmocka_unit_test(rusts_library_and_crates_are_passed_over),
		cmocka_unit_test(an_installed_commands_package_is_its_own_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
