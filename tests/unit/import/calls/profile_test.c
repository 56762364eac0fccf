/* Function profiles, as trace_stat text and as JSON. */
#include <math.h>

#include "import/imported.h"

#define HEADING                                                                                    \
	"  Function      Hit    Time            Avg             s^2\n"                             \
	"  --------      ---    ----            ---             ---\n"
/* The calls took 1, 2 and 3 us on one CPU, and 10 and 20 us on another. */
#define FIRST_ROW "  schedule        3    6.000 us        2.000 us        1.000 us\n"
#define SECOND_ROW "  schedule        2    30.000 us       15.000 us       50.000 us\n"

static const char json[] =
	"{\"0\": {\"schedule\": {\"hits\": 3, \"time\": 6.0, \"avg\": 2.0, \"s_2\": 1}},\r\n"
	" \"1\": {\"schedule\": {\"hits\": 2, \"avg\": \"15\", \"s_2\": 5e1}}\r\n}\r\n";

static void assert_pooled(struct imported *profile)
{
	const struct table *table = story_table(&profile->story, "calls", "functions");

	/* x = 1000 * np.array([1, 2, 3, 10, 20]); x.std(ddof=1) */
	assert_close(real_at(table, 0, "stddev_ns"), 7981.227975693966);
	/* stats.t.interval(0.95, 4, x.mean(), stats.sem(x))[1] */
	assert_true(fabs(real_at(table, 0, "mean_high_ns") - 17110.003438875923) < 1e-4);
	assert_true(is_null_at(table, 0, "median_ns"));
	assert_function(&profile->story, "schedule", 5, -1, 36000);
	assert_false(profile->remarks.damaged);
}

static void cpus_are_pooled_as_their_calls_would_be(void **state)
{
	static const struct {
		const char *text;
		int64_t busier_cpu;
	} cases[] = {
		{ json, 1 },
		{ "```json\n// by CPU\n{\"7\": {\"schedule\": {\"hits\": 5, \"time\": 36, \"s_2\": "
		  "63.7}}}\n```\n",
		  7 },
		{ "> {\"3\":\n> \xc2\xa0{\"schedule\": {\"hits\": 5, \"time\": 36, \"s_2\": "
		  "63.7}}}\n",
		  3 },
		{ HEADING FIRST_ROW HEADING SECOND_ROW, 1 },
		{ "> Function Hit Time Avg s^2\n>" FIRST_ROW
		  "> Function Hit Time Avg s^2\n>" SECOND_ROW,
		  1 },
		{ "==> trace_stat/function2 <==\n" HEADING FIRST_ROW
		  "\n==> function10 <==\n" HEADING SECOND_ROW,
		  10 },
		{ "function4:Function Hit Time Avg s^2\nfunction4:" SECOND_ROW
		  "function5:Function Hit Time Avg s^2\nfunction5:" FIRST_ROW,
		  4 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		IMPORTED(profile) = import_text(cases[i].text, "--per-cpu");

		assert_pooled(profile);
		assert_int_equal(profile->remarks.count, 0);
		assert_int_equal(
			number_at(story_table(&profile->story, "calls", "function_cpus"), 0, "cpu"),
			cases[i].busier_cpu);
	}
}

static void what_a_profile_lacks_is_null(void **state)
{
	IMPORTED(alone) = import_text(HEADING FIRST_ROW, "--per-cpu");
	IMPORTED(counts) = import_text("  Function   Hit\n  --------   ---\n  f   12\n", "");
	IMPORTED(old) = import_text("Function Hit Time Avg\nf 2 3.5 us 1.75 us\n", "");

	(void)state;
	assert_true(is_null_at(story_table(&alone->story, "calls", "function_cpus"), 0, "cpu"));
	assert_function(&counts->story, "f", 12, -1, -1);
	assert_function(&old->story, "f", 2, -1, 3500);
	assert_int_equal(function_figure(&old->story, "f", "stddev_ns"), -1);
}

static void filters_and_capacity_apply(void **state)
{
	IMPORTED(profile) = import_text(json, "--cpu 0 --capacity 0=512");

	(void)state;
	assert_function(&profile->story, "schedule", 3, -1, 3000);
	assert_close(real_at(story_table(&profile->story, "calls", "functions"), 0, "stddev_ns"),
		     500);
}

static void a_cut_profile_gives_its_whole_rows(void **state)
{
	static const char text[] = HEADING FIRST_ROW HEADING SECOND_ROW;
	const char *const files[] = { json, text };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		for (size_t size = strchr(strstr(files[i], "schedule"), '\n') - files[i];
		     files[i][size]; size++) {
			IMPORTED(profile) = import_bytes(files[i], size, "");
			int64_t cum_ns = function_figure(&profile->story, "schedule", "cum_ns");

			assert_int_equal(profile->status, 0);
			assert_false(profile->remarks.damaged);
			assert_true(cum_ns == 6000 || cum_ns == 36000);
		}
	}
}

static void json_may_be_one_long_line_in_utf16(void **state)
{
	AUTO_FREE char *text =
		xasprintf("{\"2\":{\"f\":{\"hits\":1,%*s\"time\":1234.5}}}", 32740, "");
	AUTO_FREE char *wide = xcalloc(strlen(text), 2);

	(void)state;
	for (size_t i = 0; text[i]; i++)
		wide[2 * i] = text[i];

	IMPORTED(profile) = import_bytes(wide, 2 * strlen(text), "");

	assert_function(&profile->story, "f", 1, -1, 1234500);
}

static void bad_entries_are_named(void **state)
{
	IMPORTED(entry) = import_text(
		"{\"0\": {\"f\": {\"hits\": -1}, \"g\": 3, \"h\": {\"hits\": 1}}, \"x\": 1}", "");
	IMPORTED(syntax) = import_text("{\"0\": {\n\"f\": {\"hits\" 1}}}", "");
	IMPORTED(row) = import_text(HEADING "f many\n" FIRST_ROW, "");

	(void)state;
	assert_true(entry->remarks.damaged);
	assert_int_equal(entry->remarks.count, 3);
	assert_function(&entry->story, "h", 1, -1, -1);
	assert_non_null(strstr(syntax->error.message, "line 2: malformed JSON"));
	assert_true(row->remarks.damaged);
	assert_non_null(strstr(row->remarks.lines[0].message, "line 3 is left out"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpus_are_pooled_as_their_calls_would_be),
		cmocka_unit_test(what_a_profile_lacks_is_null),
		cmocka_unit_test(filters_and_capacity_apply),
		cmocka_unit_test(a_cut_profile_gives_its_whole_rows),
		cmocka_unit_test(json_may_be_one_long_line_in_utf16),
		cmocka_unit_test(bad_entries_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
