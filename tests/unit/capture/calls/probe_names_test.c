/* The lists that --probe takes, what they match, and what is suggested when nothing does. */
#include "unit.h"

#include "capture/calls/wishes.h"

static struct probe_request parse(const char *list)
{
	struct probe_request request = { 0 };
	struct error error;

	assert_int_equal(probe_request_add(&request, list, &error), 0);
	return request;
}

static void a_list_splits_outside_brackets_only(void **state)
{
	static const char *const functions[] = { "a::b",     "sum<int, long>",  "operator<<",
						 "malloc*",  "wrap[abi:cxx11]", "vfs_read",
						 "vfs_write" };
	struct probe_request request = parse(" a::b, sum<int, long>,operator<<,,libc:malloc*\r\n"
					     "wrap[abi:cxx11],kernel:vfs_read,vfs_write");
	const struct probe_pattern *patterns = request.patterns.items;

	(void)state;
	assert_int_equal(request.patterns.count, ARRAY_SIZE(functions));
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		assert_string_equal(patterns[i].function, functions[i]);
		assert_string_equal(patterns[i].file ?: "", i == 3 ? "libc" : "");
		assert_int_equal(patterns[i].kernel, i == 5);
		assert_int_equal(patterns[i].after_kernel, i == 6);
	}
	probe_request_clear(&request);
}

static void a_list_with_a_part_missing_is_refused(void **state)
{
	static const char *const lists[] = { "", " , ", "kernel:", ":malloc", "a,libc:" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct probe_request request = { 0 };
		struct error error;

		assert_int_equal(probe_request_add(&request, lists[i], &error), -1);
		probe_request_clear(&request);
	}
}

static void patterns_match_names_and_files(void **state)
{
	static const struct {
		const char *pattern, *path, *name;
		bool matches;
	} cases[] = {
		{ "compact", "/bin/db", "compact_all", false },
		{ "compact*", "/bin/db", "compact_all", true },
		{ "v::operator[]", "/bin/db", "v::operator[]", true },
		{ "sum", "/bin/db", "sum<pair<int, int> >", true },
		{ "wrap", "/bin/db", "wrap[abi:cxx11]<int>", true },
		{ "list", "/bin/db", "list<int>::size", false },
		{ "libc:free", "/lib/libc.so.6", "free", true },
		{ "libc:free", "/lib/libcrypto.so.3", "free", false },
		{ "/srv/*/db:free", "/srv/v2/db", "free", true },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct probe_request request = parse(cases[i].pattern);

		assert_int_equal(
			pattern_matches_file(request.patterns.items, cases[i].path) &&
				pattern_matches_name(request.patterns.items, cases[i].name),
			cases[i].matches);
		probe_request_clear(&request);
	}
}

static void the_nearest_names_are_suggested_once_each(void **state)
{
	static const char *const names[] = { "compact_all_levels", "main",    "compacts",
					     "compacts",           "compare", "db::compact",
					     "compact_one" };
	struct probe_request request = parse("compact");
	struct wishes wishes;
	struct error error;

	(void)state;
	wishes_init(&wishes, &request);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		wish_consider(wishes.list.items, names[i]);
	wish_explain(wishes.list.items, &error);
	assert_string_equal(error.message, "no function matches 'compact'; did you mean "
					   "db::compact, compacts or compare?");
	wishes_deinit(&wishes);
	probe_request_clear(&request);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_splits_outside_brackets_only),
		cmocka_unit_test(a_list_with_a_part_missing_is_refused),
		cmocka_unit_test(patterns_match_names_and_files),
		cmocka_unit_test(the_nearest_names_are_suggested_once_each),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
