/* The diff command, on profiles and smaps text. tests/live/output/test_diff.py has logs and
 * snapshots. */
#include "cli/sandbox.h"
#include "import/imported.h"

#define RUN(arguments) sandbox_run(state, arguments)
#define TEST(function) cmocka_unit_test_setup_teardown(function, enter, sandbox_leave)

static void write_text(const char *path, const char *text)
{
	sandbox_write(path, text, strlen(text));
}

static int enter(void **state)
{
	int status = sandbox_enter(state);

	write_text("old", "0) 10 us | f.isra.0();\n0) 12 us | f.isra.0();\n0) 11 us | f.isra.0();\n"
			  "0) 15 us | f.isra.0();\n0) 19 us | f.isra.0();\n0) 14 us | f.isra.0();\n"
			  "0) 19 us | gone();\n");
	write_text("new", "0) 13 us | f();\n0) 21 us | f();\n0) 18 us | f();\n0) 25 us | f();\n"
			  "0) 17 us | f();\n0) 16 us | fresh();\n");
	write_text("small", "10000000-10800000 rw-p 00000000 00:00 0 [heap]\nRss: 4096 kB\n"
			    "20000000-20800000 r--p 00000000 08:01 5 /data\nRss: 4096 kB\n");
	write_text("large", "50000000-50800000 r--p 00000000 08:01 5 /data\nRss: 4096 kB\n"
			    "70000000-70800000 rw-p 00000000 00:00 0 [heap]\nRss: 6144 kB\n");
	return status;
}

static void assert_has(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is not in '%s'", part, text);
}

static void assert_says(struct outcome outcome, int status, const char *phrase)
{
	assert_has(outcome.err, phrase);
	assert_int_equal(outcome.status, status);
}

static void functions_match_by_name_and_get_a_p_value(void **state)
{
	const char *out = RUN("diff old new --format csv --table diff_functions").out;

	assert_has(out, "\nnew,f,6,5,81000,94000,81000,94000,13500,18800,");
	/* stats.ks_2samp([10, 12, 11, 15, 19, 14], [13, 21, 18, 25, 17]).pvalue */
	assert_has(out, ",0.177489177489");
	assert_has(out, "\nnew,gone,1,0,19000,,");
	assert_has(out, "\nnew,fresh,0,1,,16000,");
}

static void mappings_match_by_name_whatever_the_addresses(void **state)
{
	const char *out = RUN("diff small large --format csv --table diff_causes").out;

	assert_has(out, "\nlarge,final_rss,4194304,6291456,2097152,1,mapping,[heap],");
	assert_null(strstr(out, "/data"));
	assert_has(RUN("diff small large").out, "Memory got worse: final_rss grew by 2M (+25.0%)");
	assert_has(RUN("diff large small").out, "No memory regression");
}

static void each_later_file_is_compared_with_the_first(void **state)
{
	struct outcome outcome = RUN("diff small small large --format csv --fail-if rss_bytes>+0");

	assert_has(outcome.out, "\nsmall,final_rss,bytes,8388608,8388608,0,0,false,");
	assert_has(outcome.out, "\nlarge,final_rss,bytes,8388608,10485760,2097152,0.25,true,");
	assert_says(outcome, 3, "large crossed rss_bytes>+0: from 8M to 10M");
	assert_null(strstr(outcome.err, "small"));
}

static void conditions_are_exact_at_their_limits(void **state)
{
	static const struct {
		const char *arguments;
		int status;
	} cases[] = {
		{ "old new --fail-if call_time>+10%", 0 },
		{ "old new --fail-if call_time>=+10%", 3 },
		{ "old new --fail-if call_time>9.99%", 3 },
		{ "old new --fail-if call_time>+10us", 0 },
		{ "old new --fail-if call_time>109us", 3 },
		{ "old new --fail-if calls<-14%", 3 },
		{ "old new --fail-if calls<-15%,calls>6", 0 },
		{ "old new --fail-if calls>6 --fail-if calls<-0", 3 },
		{ "old new --fail-if function:f>+39%,calls>9", 3 },
		{ "old new --fail-if function:f>+40%", 0 },
		{ "old new --fail-if function:fresh>15us", 3 },
		{ "old new --function fresh --fail-if calls>+1000%", 3 },
		{ "old new --function none --fail-if calls>=+1%", 0 },
		{ "small large --fail-if peak_rss>+24%", 3 },
		{ "small large --fail-if final_rss>+2M", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *arguments = xasprintf("diff %s", cases[i].arguments);

		if (RUN(arguments).status != cases[i].status)
			fail_msg("%s does not end with %d", arguments, cases[i].status);
	}
}

static void a_condition_that_cannot_be_tested_does_not_pass(void **state)
{
	assert_says(RUN("diff old new --fail-if faults>+1%"), 1, "cannot test faults>+1%");
	assert_says(RUN("diff old new --fail-if function:gone>+1%"), 1, "new has no such figure");
	assert_says(RUN("diff old new --fail-if function:map<a,b>::at>+1%"), 1,
		    "cannot test function:map<a,b>::at>+1%");
}

static void mistakes_are_explained(void **state)
{
	assert_says(RUN("diff old new --fail-if peak_rs>+1%"), 2,
		    "choose from peak_rss, final_rss");
	assert_says(RUN("diff old new --fail-if peak_rss"), 2, "with the quotes");
	assert_says(RUN("diff old new --fail-if peak_rss>+nan%"), 2, "not a percentage");
	assert_says(RUN("diff old new --fail-if peak_rss>"), 2, "--fail-if");
	assert_says(RUN("diff old"), 2, "two files");
	assert_says(RUN("diff - -"), 2, "only one");
	assert_says(RUN("diff old new --view maps"), 2, "no use for --view");
	assert_says(RUN("diff old new --format prom"), 2, "use text, json, csv or html");
	assert_says(RUN("replay old --fail-if calls>+1"), 2, "needs a baseline");
	assert_says(RUN("diff old missing"), 1, "cannot open missing");
	assert_says(RUN("diff old small"), 1, "no figure in common");
	assert_says(RUN("diff old new --from 1"), 1, "before --from");
	assert_says(RUN("diff old new --report new"), 1, "would overwrite new");
	assert_int_equal(RUN("diff old new").status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(functions_match_by_name_and_get_a_p_value),
		TEST(mappings_match_by_name_whatever_the_addresses),
		TEST(each_later_file_is_compared_with_the_first),
		TEST(conditions_are_exact_at_their_limits),
		TEST(a_condition_that_cannot_be_tested_does_not_pass),
		TEST(mistakes_are_explained),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
