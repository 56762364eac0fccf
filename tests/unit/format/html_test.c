#include "unit.h"

#include <math.h>
#include <string.h>

#include "base/cleanup.h"
#include "format/html/page.h"
#include "format/printing.h"

#define PAGE_BYTES_MAX 5000000

static const struct column name_column[] = { { "name", "NAME", COLUMN_TEXT } };
static const struct table_schema names = { .name = "names", TABLE_COLUMNS(name_column) };
static const struct table_schema others = { .name = "others", TABLE_COLUMNS(name_column) };
static const struct occasion final = { .final = true };

static void assert_holds(const char *page, const char *part)
{
	if (!strstr(page, part))
		fail_msg("no %s in %.2000s", part, page + strlen(html_page_head));
}

static const char *finish(struct printing *printing)
{
	printing_print(printing, final);
	return printing_finish(printing);
}

static void add_long_names(struct table *table, unsigned first, unsigned count)
{
	for (unsigned i = first; i < first + count; i++) {
		AUTO_FREE char *name = xasprintf("%u%01000d", i, 0);

		TABLE_ROW(table, cell_text(name));
	}
}

static void each_kind_of_cell_has_its_spelling(void **state)
{
	static const struct column columns[] = {
		{ "start", NULL, COLUMN_ADDRESS }, { "inode", NULL, COLUMN_ID },
		{ NULL, "SHARE", COLUMN_BAR },     { "change", "CHANGE", COLUMN_BYTE_CHANGE },
		{ "mean", NULL, COLUMN_REAL },     { "name", NULL, COLUMN_TEXT },
		{ "frames", NULL, COLUMN_LIST },
	};
	static const struct table_schema schema = { .name = "all", TABLE_COLUMNS(columns) };
	static const char *const frames[] = { "a", "main", "a" };
	struct printing printing;

	(void)state;
	printing_begin(&printing, &html_format);

	struct table *table = report_add_table(&printing.report, &schema);

	TABLE_ROW(table, cell_uint(0x7f00), cell_uint(UINT64_MAX), cell_real(1), cell_int(-5),
		  cell_real(NAN), cell_text("main"), cell_list(frames, 3));
	TABLE_ROW(table, cell_null(), cell_uint(7), cell_real(1), cell_int(5), cell_real(0.1),
		  cell_text("a"), cell_list(NULL, 0));

	const char *page = finish(&printing);

	assert_holds(page, "[\"inode\",null,\"id\"],[\"change\",\"CHANGE\",\"byte_change\"]");
	assert_holds(page, "\n[\"0x7f00\",\"0xffffffffffffffff\",-5,null,\"main\",[\"a\",0,1]],"
			   "\n[null,7,5,0.1,1,[]]]}");
	printing_end(&printing);
}

static void hostile_names_and_notes_stay_text(void **state)
{
	static const char *const cases[][2] = {
		{ "</script><!--", "\"\\u003c/script\\u003e\\u003c!--\"" },
		{ "\"\\&", "\"\\u0022\\u005c\\u0026\"" },
		{ "a\nb\033[2J", "\"a\\\\nb\\\\x1b[2J\"" },
		{ "\xff\xc3", "\"\\\\xff\\\\xc3\"" },
		{ "\U000e0041", "\"\\\\U000e0041\"" },
		{ "é日😀\xe2\x80\xa8", "\"é日😀\\\\u2028\"" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *expected = xasprintf("\"notes\":[%s],\"total\":1,\"rows\":[\n[%s]]",
						     cases[i][1], cases[i][1]);
		struct printing printing;

		printing_begin(&printing, &html_format);

		struct table *table = report_add_table(&printing.report, &names);

		TABLE_ROW(table, cell_text(cases[i][0]));
		table_add_note(table, "%s", cases[i][0]);
		assert_holds(finish(&printing), expected);
		printing_end(&printing);
	}
}

/* The second table comes in batches, as that of a streaming view does. */
static const char *print_too_much(struct printing *printing, size_t top)
{
	static const struct table_schema small = { .name = "small", TABLE_COLUMNS(name_column) };

	printing_begin(printing, &html_format);
	printing->options.top = top;
	add_long_names(report_add_table(&printing->report, &names), 10000, 5000);
	for (unsigned batch = 0; batch < 5; batch++) {
		printing_print(printing, (struct occasion){ .batch = true });
		add_long_names(report_add_table(&printing->report, &others), 20000 + 1000 * batch,
			       1000);
	}
	add_long_names(report_add_table(&printing->report, &small), 30000, 100);
	return finish(printing);
}

static void large_tables_share_the_room_that_small_ones_leave(void **state)
{
	struct printing printing;
	const char *page = print_too_much(&printing, 0);

	(void)state;
	assert_in_range(strlen(page), 4000000, PAGE_BYTES_MAX);
	assert_holds(page, "\"total\":5000,\"rows\":[\n[\"10000");
	assert_holds(page, "\"total\":5000,\"rows\":[\n[\"20000");
	assert_holds(page, "[\"12000");
	assert_holds(page, "[\"22000");
	assert_holds(page, "[\"30099");
	printing_end(&printing);
}

static void top_all_keeps_every_row(void **state)
{
	struct printing printing;
	const char *page = print_too_much(&printing, TABLE_ALL_ROWS);

	(void)state;
	assert_holds(page, "[\"14999");
	assert_holds(page, "[\"24999");
	printing_end(&printing);
}

static void a_cut_tree_keeps_its_largest_nodes(void **state)
{
	static const struct column columns[] = { { "id", NULL, COLUMN_ID },
						 { "parent", NULL, COLUMN_ID },
						 { "bytes", NULL, COLUMN_BYTES } };
	static const struct table_schema schema = { .name = "tree", TABLE_COLUMNS(columns) };
	struct printing printing;

	(void)state;
	printing_begin(&printing, &html_format);
	printing.options.top = 3;

	struct table *table = report_add_table(&printing.report, &schema);

	TABLE_ROW(table, cell_uint(1), cell_null(), cell_uint(100));
	TABLE_ROW(table, cell_uint(2), cell_uint(1), cell_uint(60));
	TABLE_ROW(table, cell_uint(3), cell_uint(2), cell_uint(5));
	TABLE_ROW(table, cell_uint(4), cell_uint(1), cell_uint(40));
	assert_holds(finish(&printing),
		     "\"total\":4,\"rows\":[\n[1,null,100],\n[2,1,60],\n[4,1,40]]");
	printing_end(&printing);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_cell_has_its_spelling),
		cmocka_unit_test(hostile_names_and_notes_stay_text),
		cmocka_unit_test(large_tables_share_the_room_that_small_ones_leave),
		cmocka_unit_test(top_all_keeps_every_row),
		cmocka_unit_test(a_cut_tree_keeps_its_largest_nodes),
	};

	return cmocka_run_group_tests_name("html", tests, NULL, NULL);
}
