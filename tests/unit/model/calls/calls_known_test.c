/* The definitions of the calls view, each on a small trace whose answer is known. */
#include <math.h>

#include "import/imported.h"

#define US 1000

static const char preempted[] = "0)        | a() {\n"
				"0)  20 us |   b();\n"
				"0)        |   do_IRQ() {\n"
				"0)   5 us |     a();\n"
				"0)  30 us |   }\n"
				"0) 100 us | }\n";

static const char tagged[] = "0)        | outer() {\n"
			     "0)   1 us |   early();\n"
			     "0)        |   /* phase=scan user=ann */\n"
			     "0)        |   own() {\n"
			     "0)        |     /* phase=sort */\n"
			     "0)        |     /* phase=merge, size=big one */\n"
			     "0)   2 us |     deep();\n"
			     "0)  10 us |   }\n"
			     "0)  50 us | }\n"
			     "0)   4 us | early();\n";

static const char repeated[] = "0) 10 us | f();\n0) 12 us | f();\n0) 11 us | f();\n"
			       "1) 15 us | f();\n1) 19 us | f();\n1) 14 us | f();\n"
			       "0) 13 us | g();\n0) 21 us | g();\n0) 18 us | g();\n"
			       "0) 25 us | g();\n0) 17 us | g();\n";

static void a_preemption_root_leaves_both_figures_and_has_its_own_tree(void **state)
{
	IMPORTED(trace) = import_text(preempted, "");

	(void)state;
	assert_tree(&trace->story, "a:1, b:1,do_IRQ:1, a:1");
	assert_function(&trace->story, "do_IRQ", 1, 25 * US, 30 * US);
	/* The call within the interrupt is no recursion of the one that it interrupted. */
	assert_function(&trace->story, "a", 2, (50 + 5) * US, (70 + 5) * US);
	assert_int_equal(function_figure(&trace->story, "a", "max_ns"), 70 * US);
}

static void the_roots_can_be_replaced(void **state)
{
	IMPORTED(other) = import_text(preempted, "--preempt b");
	IMPORTED(none) = import_text(preempted, "--preempt none");

	(void)state;
	assert_function(&other->story, "a", 1, 80 * US, 80 * US);
	assert_tree(&other->story, "a:1,b:1");
	assert_function(&none->story, "a", 1, 80 * US, 100 * US);
}

static void a_marker_makes_any_function_a_root(void **state)
{
	IMPORTED(trace) = import_text("0)             | a() {\n"
				      "0)  20 us      |   b();\n"
				      "0) ==========> |\n"
				      "0)  30 us      |   irq();\n"
				      "0) <========== |\n"
				      "0) 100 us      | }\n",
				      "");

	(void)state;
	assert_function(&trace->story, "a", 1, 50 * US, 70 * US);
	assert_tree(&trace->story, "a:1, b:1,irq:1");
}

static void recursion_folds_with_every_frame_on_the_way(void **state)
{
	IMPORTED(trace) = import_text("0)        | f() {\n"
				      "0)        |   g() {\n"
				      "0)        |     f() {\n"
				      "0)  10 us |       h();\n"
				      "0)  50 us |     }\n"
				      "0)  80 us |   }\n"
				      "0) 100 us | }\n",
				      "");

	(void)state;
	assert_function(&trace->story, "f", 1, 90 * US, 100 * US);
	assert_function(&trace->story, "h", 1, 10 * US, 10 * US);
	assert_false(has_row_named(story_table(&trace->story, "calls", "functions"), "g"));
	assert_int_equal(function_figure(&trace->story, "f", "folded"), 2);
	assert_tree(&trace->story, "f:1, h:1");
}

static void calls_without_their_exit_are_invalid(void **state)
{
	IMPORTED(trace) = import_text("0)   9 us | } /* before */\n"
				      "0)        | a() {\n"
				      "0)        |   misnamed() {\n"
				      "0)   3 us |     b();\n"
				      "0)  20 us |   } /* other */\n"
				      "0)        |   unwound() {\n"
				      "0) 100 us | }\n"
				      "0)        | endless() {\n"
				      "0)   4 us |   b();\n",
				      "");
	static const char *const invalid[] = { "misnamed", "unwound", "endless" };

	(void)state;
	assert_function(&trace->story, "a", 1, 97 * US, 100 * US);
	assert_function(&trace->story, "b", 2, 7 * US, 7 * US);
	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++) {
		assert_function(&trace->story, invalid[i], 0, -1, -1);
		assert_int_equal(function_figure(&trace->story, invalid[i], "invalid"), 1);
	}
	assert_int_equal(table_row_count(story_table(&trace->story, "calls", "functions")), 5);
	assert_int_equal(
		number_at(story_table(&trace->story, "calls", "call_totals"), 0, "stray_exits"), 1);
}

static void assert_tags(struct story *story, size_t row, const char *name, const char *expected)
{
	const struct table *table = story_table(story, "calls", "function_tags");
	const struct cell *tags = table_cell(table, row, "tags");
	struct error joined = { "" };

	for (uint32_t i = 0; i < tags->list_length; i++)
		error_set(&joined, "%s%s;", joined.message, tags->list[i]);
	assert_string_equal(text_at(table, row, "name"), name);
	assert_string_equal(joined.message, expected);
}

static void tags_are_inherited_both_ways_and_a_call_s_own_win(void **state)
{
	IMPORTED(trace) = import_text(tagged, "");

	(void)state;
	assert_tags(&trace->story, 0, "outer", "phase=scan;size=big one;user=ann;");
	assert_tags(&trace->story, 1, "own", "phase=merge;phase=sort;size=big one;user=ann;");
	assert_tags(&trace->story, 2, "early", "");
	assert_tags(&trace->story, 3, "deep",
		    "phase=merge;phase=scan;phase=sort;size=big one;user=ann;");
	assert_tags(&trace->story, 4, "early", "phase=scan;user=ann;");
}

static void filters_choose_by_tag_function_and_cpu(void **state)
{
	IMPORTED(by_tag) = import_text(tagged, "--tag phase=none,sc* --tag user=ann");
	IMPORTED(by_name) = import_text(tagged, "--function ow?");
	IMPORTED(by_cpu) = import_text(repeated, "--cpu 1");

	(void)state;
	assert_function(&by_tag->story, "early", 1, US, US);
	assert_false(has_row_named(story_table(&by_tag->story, "calls", "functions"), "own"));
	assert_tree(&by_tag->story, "outer:1, own:0,  deep:1, early:1");
	assert_int_equal(table_row_count(story_table(&by_name->story, "calls", "functions")), 1);
	assert_tree(&by_name->story, "own:1, deep:1");
	assert_function(&by_cpu->story, "f", 3, 48 * US, 48 * US);
	assert_tree(&by_cpu->story, "f:3");
}

static void times_scale_by_the_capacity_at_entry(void **state)
{
	static const char text[] = "0)        | /* cpu_capacity: cpu=1 capacity=512 */\n"
				   "1)        | a() {\n"
				   "0)        | /* cpu_capacity: state=256 cpu_id=1 */\n"
				   "1)  40 us |   b();\n"
				   "1) 100 us | }\n"
				   "0)   8 us | c();\n";
	IMPORTED(own) = import_text(text, "");
	IMPORTED(given) = import_text(text, "--capacity 0-1=128");
	IMPORTED(off) = import_text(text, "--capacity off");

	(void)state;
	assert_function(&own->story, "a", 1, 30 * US, 40 * US);
	assert_function(&own->story, "c", 1, 8 * US, 8 * US);
	assert_function(&given->story, "a", 1, 7500, 12500);
	assert_function(&given->story, "c", 1, US, US);
	assert_function(&off->story, "a", 1, 60 * US, 100 * US);
}

static void statistics_match_scipy(void **state)
{
	IMPORTED(trace) = import_text(repeated, "--per-cpu --reference f");
	const struct table *table = story_table(&trace->story, "calls", "functions");
	size_t row = row_named(table, "f");

	(void)state;
	/* f = 1000 * np.array([10, 12, 11, 15, 19, 14]); np.median(f), f.std(ddof=1) */
	assert_close(real_at(table, row, "median_ns"), 13000);
	assert_close(real_at(table, row, "stddev_ns"), 3271.0854467592253);
	/* stats.t.interval(0.95, 5, f.mean(), stats.sem(f)) */
	assert_true(fabs(real_at(table, row, "mean_low_ns") - 10067.206349719187) < 1e-4);
	assert_true(fabs(real_at(table, row, "self_mean_high_ns") - 16932.793650280815) < 1e-4);

	table = story_table(&trace->story, "calls", "function_cpus");
	assert_int_equal(table_row_count(table), 3);
	assert_int_equal(number_at(table, 1, "cpu"), 1);
	assert_close(real_at(table, 1, "median_ns"), 15000);

	table = story_table(&trace->story, "calls", "function_comparison");
	assert_close(real_at(table, 0, "mean_change"), 18800.0 / 13500 - 1);
	assert_close(real_at(table, 0, "median_change"), 18.0 / 13 - 1);
	/* stats.ks_2samp([10, 12, 11, 15, 19, 14], [13, 21, 18, 25, 17]).pvalue */
	assert_close(real_at(table, 0, "p_value"), 0.17748917748917747);
	assert_int_equal(number_at(table, 1, "cpu"), 0);
	assert_close(real_at(table, 1, "mean_change"), 18.8 / 11 - 1);
}

static void a_missing_reference_is_said(void **state)
{
	IMPORTED(trace) = import_text(repeated, "--reference h");

	(void)state;
	assert_true(has_note(story_table(&trace->story, "calls", "function_comparison"),
			     "No call of h"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_preemption_root_leaves_both_figures_and_has_its_own_tree),
		cmocka_unit_test(the_roots_can_be_replaced),
		cmocka_unit_test(a_marker_makes_any_function_a_root),
		cmocka_unit_test(recursion_folds_with_every_frame_on_the_way),
		cmocka_unit_test(calls_without_their_exit_are_invalid),
		cmocka_unit_test(tags_are_inherited_both_ways_and_a_call_s_own_win),
		cmocka_unit_test(filters_choose_by_tag_function_and_cpu),
		cmocka_unit_test(times_scale_by_the_capacity_at_entry),
		cmocka_unit_test(statistics_match_scipy),
		cmocka_unit_test(a_missing_reference_is_said),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
