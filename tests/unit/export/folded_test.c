#include "unit.h"

#include "engine/report/formats.h"
#include "export/profile/profile.h"
#include "export/profile/weights.h"
#include "format/printing.h"

static const struct column stack_columns[] = {
	{ "resident_bytes", NULL, COLUMN_BYTES }, { "mapped_bytes", NULL, COLUMN_BYTES },
	{ "made_by", NULL, COLUMN_TEXT },         { "truncated", NULL, COLUMN_BOOL },
	{ "frames", NULL, COLUMN_LIST },          { "files", NULL, COLUMN_NAMES },
	{ "lines", NULL, COLUMN_NUMBERS },
};
static const struct table_schema stacks = { .name = "stacks", TABLE_COLUMNS(stack_columns) };

static const struct column node_columns[] = {
	{ "parent", NULL, COLUMN_ID },   { "depth", NULL, COLUMN_COUNT },
	{ "name", NULL, COLUMN_TEXT },   { "module", NULL, COLUMN_TEXT },
	{ "bytes", NULL, COLUMN_BYTES }, { "self_ns", NULL, COLUMN_DURATION },
	{ "count", NULL, COLUMN_COUNT },
};
static const struct table_schema calls = { .name = "call_tree", TABLE_COLUMNS(node_columns) };
static const struct table_schema memory = { .name = "tree", TABLE_COLUMNS(node_columns) };

#define FRAMES(...)                                                                                \
	cell_list((const char *const[]){ __VA_ARGS__ },                                            \
		  ARRAY_SIZE(((const char *const[]){ __VA_ARGS__ })))

static void add_stack(struct table *table, uint64_t resident, bool truncated, struct cell frames)
{
	TABLE_ROW(table, cell_uint(resident), cell_uint(100), cell_text("exec"),
		  cell_uint(truncated), frames, cell_null(), cell_null());
}

static void begin_with_stacks(struct printing *printing, const char *weight)
{
	printing_begin(printing, &folded_format);
	for (const struct weight *each = weights; weight && each->name; each++)
		if (strcmp(each->name, weight) == 0)
			printing->options.weight = each;

	struct table *table = report_add_table(&printing->report, &stacks);

	add_stack(table, 30, false, FRAMES("b (x)", "main (x)"));
	add_stack(table, 20, true, FRAMES("c (x)"));
	add_stack(table, 10, false, cell_list(NULL, 0));
	add_stack(table, 5, false, FRAMES("b (x)", "main (x)"));
	add_stack(table, 0, false, FRAMES("main (x)"));
}

static void assert_prints(struct printing *printing, const char *expected)
{
	printing_print(printing, (struct occasion){ .final = true });
	assert_non_null(printing_finish(printing));
	assert_string_equal(printing->text, expected);
	printing_end(printing);
}

static void each_stack_has_one_line_from_its_root(void **state)
{
	struct printing printing;

	(void)state;
	begin_with_stacks(&printing, NULL);
	assert_prints(&printing, "[no stack: exec] 10\n[truncated];c (x) 20\nmain (x);b (x) 35\n");
	begin_with_stacks(&printing, "mapped");
	assert_prints(&printing, "[no stack: exec] 100\n[truncated];c (x) 100\nmain (x) 100\n"
				 "main (x);b (x) 200\n");
}

static void top_keeps_the_total(void **state)
{
	struct printing printing;

	(void)state;
	begin_with_stacks(&printing, NULL);
	printing.options.top = 1;
	assert_prints(&printing, "[others] 35\nmain (x);b (x) 30\n");
}

static void a_weight_that_the_input_lacks_is_a_failure(void **state)
{
	struct printing printing;

	(void)state;
	begin_with_stacks(&printing, "time");
	assert_string_equal(printing_print(&printing, (struct occasion){ .final = true }), "");
	assert_null(printing_finish(&printing));
	assert_non_null(strstr(printing.error.message, "'time'"));
	printing_end(&printing);
}

static void hostile_frames_stay_single_frames(void **state)
{
	struct printing printing;

	(void)state;
	printing_begin(&printing, &folded_format);
	add_stack(report_add_table(&printing.report, &stacks), 7, false,
		  FRAMES("f 12", "", "a;b\nc 9\033\xff"));
	assert_prints(&printing, "a\\x3bb\\nc 9\\x1b\\xff;[unnamed];f\\x2012 7\n");
}

static void begin_with_tree(struct printing *printing, const struct table_schema *schema)
{
	static const struct {
		uint64_t depth;
		const char *name, *module;
		uint64_t value;
	} nodes[] = { { 0, "a", "x", 100 },
		      { 1, "b", NULL, 60 },
		      { 2, "c", NULL, 60 },
		      { 1, "d", NULL, 15 },
		      { 0, "e", NULL, 1 } };

	printing_begin(printing, &folded_format);

	struct table *table = report_add_table(&printing->report, schema);

	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
		TABLE_ROW(table, cell_null(), cell_uint(nodes[i].depth), cell_text(nodes[i].name),
			  cell_text(nodes[i].module), cell_uint(nodes[i].value),
			  cell_uint(nodes[i].value), cell_null());
}

static void trees_give_each_node_its_own_part(void **state)
{
	struct printing printing;

	(void)state;
	begin_with_tree(&printing, &calls);
	assert_prints(&printing, "a (x) 100\na (x);b 60\na (x);b;c 60\na (x);d 15\ne 1\n");
	begin_with_tree(&printing, &memory);
	assert_prints(&printing, "a (x) 25\na (x);b;c 60\na (x);d 15\ne 1\n");
}

static void a_deep_path_keeps_its_innermost_frames(void **state)
{
	const size_t deepest = 10 * (size_t)PROFILE_MAX_FRAMES;
	struct printing printing;
	size_t frames = 1;

	(void)state;
	printing_begin(&printing, &folded_format);

	struct table *table = report_add_table(&printing.report, &memory);

	for (size_t depth = 0; depth <= deepest; depth++)
		TABLE_ROW(table, cell_null(), cell_uint(depth),
			  cell_text(depth < deepest ? "a" : "leaf"), cell_null(), cell_uint(7),
			  cell_null(), cell_null());

	const char *text = printing_print(&printing, (struct occasion){ .final = true });

	for (const char *at = text; *at; at++)
		frames += *at == ';';
	assert_int_equal(frames, PROFILE_MAX_FRAMES);
	assert_ptr_equal(strstr(text, "[truncated];a;"), text);
	assert_string_equal(strrchr(text, ';'), ";leaf 7\n");
	printing_end(&printing);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_stack_has_one_line_from_its_root),
		cmocka_unit_test(top_keeps_the_total),
		cmocka_unit_test(a_weight_that_the_input_lacks_is_a_failure),
		cmocka_unit_test(hostile_frames_stay_single_frames),
		cmocka_unit_test(trees_give_each_node_its_own_part),
		cmocka_unit_test(a_deep_path_keeps_its_innermost_frames),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
