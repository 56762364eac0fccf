#include "unit.h"

#include <math.h>

#include "format/printing.h"

static const struct column name_column[] = { { "name", "NAME", COLUMN_TEXT } };
static const struct table_schema names = { .name = "names", TABLE_COLUMNS(name_column) };

static void each_kind_of_cell_has_its_spelling(void **state)
{
	static const struct column columns[] = {
		{ "start", NULL, COLUMN_ADDRESS },      { "offset", NULL, COLUMN_OFFSET },
		{ "deleted", NULL, COLUMN_BOOL },       { NULL, "SHARE", COLUMN_BAR },
		{ "change", NULL, COLUMN_BYTE_CHANGE }, { "part", NULL, COLUMN_FRACTION },
		{ "mean", NULL, COLUMN_REAL },          { "rss", NULL, COLUMN_BYTES },
		{ "frames", NULL, COLUMN_LIST },
	};
	static const struct table_schema schema = { .name = "all", TABLE_COLUMNS(columns) };
	static const char *const frames[] = { "a", "main" };
	struct printing printing;

	(void)state;
	printing_begin(&printing, &json_format);

	struct table *table = report_add_table(&printing.report, &schema);

	TABLE_ROW(table, cell_uint(0x7f00), cell_uint(UINT64_MAX), cell_uint(1), cell_real(1),
		  cell_int(-5), cell_real(0.1), cell_real(NAN), cell_null(), cell_list(frames, 2));
	table_add_note(table, "Said \"once\".");
	assert_string_equal(
		printing_print(&printing, (struct occasion){ .time_ns = 12, .final = true }),
		"{\"view\": \"test\", \"table\": \"all\", \"time_ns\": 12, \"final\": true, "
		"\"rows\": "
		"[{\"start\": \"0x7f00\", \"offset\": 18446744073709551615, \"deleted\": true, "
		"\"change\": -5, \"part\": 0.1, \"mean\": null, \"rss\": null, "
		"\"frames\": [\"a\", \"main\"]}], \"notes\": [\"Said \\\"once\\\".\"]}\n");
	printing_end(&printing);
}

static void hostile_names_stay_whole(void **state)
{
	static const char *const cases[][2] = {
		{ "a\nb", "\"a\\nb\"" },
		{ "a\\b", "\"a\\\\\\\\b\"" },
		{ "\033[2J\x7f", "\"\\u001b[2J\\u007f\"" },
		{ "é日😀", "\"é日😀\"" },
		{ "\xff\xc3", "\"\\\\xff\\\\xc3\"" },
		{ "\xc0\xaf\xed\xa0\x80", "\"\\\\xc0\\\\xaf\\\\xed\\\\xa0\\\\x80\"" },
		{ "\xc2\x9b\xe2\x80\x8f\xf3\xa0\x80\x81", "\"\\u009b\\u200f\\udb40\\udc01\"" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct printing printing;

		printing_begin(&printing, &json_format);
		TABLE_ROW(report_add_table(&printing.report, &names), cell_text(cases[i][0]));
		if (!strstr(printing_print(&printing, (struct occasion){ 0 }), cases[i][1]))
			fail_msg("%s lacks %s", printing.text, cases[i][1]);
		printing_end(&printing);
	}
}

static void rows_are_cut_only_by_top_and_then_counted(void **state)
{
	(void)state;
	for (size_t top = 0; top <= 1; top++) {
		struct printing printing;

		printing_begin(&printing, &json_format);
		printing.options.top = top;

		struct table *table = report_add_table(&printing.report, &names);

		for (int row = 0; row < 50; row++)
			TABLE_ROW(table, cell_text(row == 49 ? "last" : "other"));
		printing_print(&printing, (struct occasion){ 0 });
		assert_int_equal(strstr(printing.text, "last") == NULL, top);
		assert_int_equal(strstr(printing.text, "\"omitted_rows\": 49}") != NULL, top);
		printing_end(&printing);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_cell_has_its_spelling),
		cmocka_unit_test(hostile_names_stay_whole),
		cmocka_unit_test(rows_are_cut_only_by_top_and_then_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
