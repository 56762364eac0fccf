#include "unit.h"

#include <math.h>

#include "base/cleanup.h"
#include "format/printing.h"

static const struct column name_column[] = { { "name", "NAME", COLUMN_TEXT } };
static const struct table_schema names = { .name = "names", TABLE_COLUMNS(name_column) };
static const struct occasion the_end = { .time_ns = 9, .final = true };

static void each_kind_of_cell_has_its_spelling(void **state)
{
	static const struct column columns[] = {
		{ "start", NULL, COLUMN_ADDRESS }, { "deleted", NULL, COLUMN_BOOL },
		{ NULL, "SHARE", COLUMN_BAR },     { "change", NULL, COLUMN_BYTE_CHANGE },
		{ "part", NULL, COLUMN_FRACTION }, { "mean", NULL, COLUMN_REAL },
		{ "rss", NULL, COLUMN_BYTES },     { "frames", NULL, COLUMN_LIST },
	};
	static const struct table_schema schema = { .name = "all", TABLE_COLUMNS(columns) };
	static const char *const frames[] = { "=a;b", "main" };
	struct printing printing;

	(void)state;
	printing_begin(&printing, &csv_format);
	TABLE_ROW(report_add_table(&printing.report, &schema), cell_uint(0x7f00), cell_uint(1),
		  cell_real(1), cell_int(-5), cell_real(0.1), cell_real(NAN), cell_null(),
		  cell_list(frames, 2));
	TABLE_ROW(report_add_table(&printing.report, &names), cell_text("of a second table"));
	assert_string_equal(printing_print(&printing, the_end),
			    "start,deleted,change,part,mean,rss,frames\n"
			    "0x7f00,true,-5,0.1,,,\"'=a\\x3bb;main\"\n");
	printing_end(&printing);
}

static void hostile_names_stay_text(void **state)
{
	static const char *const cases[][2] = {
		{ "", "\"\"" },
		{ "a,\"b\"", "\"a,\"\"b\"\"\"" },
		{ "a\nb\r", "\"a\nb\\x0d\"" },
		{ "a;=b", "\"a;=b\"" },
		{ "=1+1", "'=1+1" },
		{ "+1", "'+1" },
		{ "-2+3", "'-2+3" },
		{ "@SUM(1)", "'@SUM(1)" },
		{ " \n=1", "\"' \n=1\"" },
		{ "\t=1", "\\t=1" },
		{ "'=1", "''=1" },
		{ "---p", "---p" },
		{ "<b>é日😀", "<b>é日😀" },
		{ "\033[2J\\x1b", "\\x1b[2J\\\\x1b" },
		{ "\xff\xed\xa0\x80", "\\xff\\xed\\xa0\\x80" },
		{ "\xc2\x9b\xe2\x80\x8f\xf3\xa0\x80\x81", "\\u009b\\u200f\\U000e0001" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *expected = xasprintf("name\n%s\n", cases[i][1]);
		struct printing printing;

		printing_begin(&printing, &csv_format);
		TABLE_ROW(report_add_table(&printing.report, &names), cell_text(cases[i][0]));
		assert_string_equal(printing_print(&printing, the_end), expected);
		printing_end(&printing);
	}
}

static void a_recurring_table_has_one_header_and_times(void **state)
{
	struct printing printing;

	(void)state;
	printing_begin(&printing, &csv_format);
	printing.options.recurs = true;
	TABLE_ROW(report_add_table(&printing.report, &names), cell_text("a"));
	printing_print(&printing, (struct occasion){ .time_ns = 5, .interval_ns = 5 });
	TABLE_ROW(report_add_table(&printing.report, &names), cell_text("b"));
	assert_string_equal(printing_print(&printing, the_end),
			    "time_ns,final,name\n5,false,a\n9,true,b\n");
	printing_end(&printing);
}

static void a_table_that_never_comes_is_a_failure(void **state)
{
	struct printing printing;

	(void)state;
	printing_begin(&printing, &csv_format);
	printing.options.table = "other";
	TABLE_ROW(report_add_table(&printing.report, &names), cell_text("a"));
	assert_string_equal(printing_print(&printing, the_end), "");
	assert_null(printing_finish(&printing));
	assert_non_null(strstr(printing.error.message, "no table other"));
	printing_end(&printing);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_cell_has_its_spelling),
		cmocka_unit_test(hostile_names_stay_text),
		cmocka_unit_test(a_recurring_table_has_one_header_and_times),
		cmocka_unit_test(a_table_that_never_comes_is_a_failure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
