#include "unit.h"

#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "format/printing.h"
#include "text/screen.h"

static const struct occasion final = { .final = true };

static const struct column file_columns[] = {
	{ "name", "FILE", COLUMN_PATH },
	{ "bytes", "SIZE", COLUMN_BYTES },
	{ "inode", NULL, COLUMN_ID },
	{ "frames", "STACK", COLUMN_LIST },
};
static const struct table_schema files = { "files", "Files", TABLE_COLUMNS(file_columns),
					   .screen_rows = 3 };

static const struct column rate_columns[] = { { "pid", "PID", COLUMN_ID },
					      { "change", "RSS", COLUMN_BYTE_CHANGE } };
static const struct table_schema rates = { "rates", "Rates", TABLE_COLUMNS(rate_columns) };

static void a_final_table_has_title_notes_stacks_and_a_count_of_the_rest(void **state)
{
	static const char *const frames[] = { "malloc (libc.so.6)", "b (app)", "main (app)" };
	struct printing printing;

	(void)state;
	printing_begin(&printing, &text_format);

	struct table *table = report_add_table(&printing.report, &files);

	report_add_table(&printing.report, &rates);
	table_add_note(table, "One file matters.");
	TABLE_ROW(table, cell_text("/日本"), cell_uint(3 * GIB / 2), cell_uint(1),
		  cell_list(frames, 3));
	TABLE_ROW(table, cell_text("/e\xcc\x81\n"), cell_null(), cell_uint(2), cell_null());
	for (int row = 0; row < 3; row++)
		TABLE_ROW(table, cell_text("\xff"), cell_uint(0), cell_uint(3), cell_null());
	assert_string_equal(printing_print(&printing, final),
			    "Files\n"
			    "One file matters.\n"
			    "FILE    SIZE\n"
			    "/日本  1.50G\n"
			    "    malloc (libc.so.6) ← b ← main (app)\n"
			    "/e\xcc\x81\\n       -\n"
			    "\\xff       0\n"
			    "… 2 more rows (--top)\n");
	printing_end(&printing);
}

static void a_long_path_keeps_its_end(void **state)
{
	struct printing printing;
	char path[300];

	(void)state;
	snprintf(path, sizeof(path), "/%0250d/libwanted.so", 0);
	printing_begin(&printing, &text_format);
	TABLE_ROW(report_add_table(&printing.report, &files), cell_text(path), cell_uint(4096),
		  cell_null(), cell_null());
	assert_non_null(strstr(printing_print(&printing, final), "\n…000"));
	assert_non_null(strstr(printing.text, "000/libwanted.so    4K\n"));
	printing_end(&printing);
}

static void a_recurring_table_continues_under_one_heading(void **state)
{
	struct printing printing;

	(void)state;
	printing_begin(&printing, &text_format);
	for (int second = 1; second <= 2; second++) {
		TABLE_ROW(report_add_table(&printing.report, &rates), cell_uint(42),
			  cell_int(second == 1 ? 0 : -1290000));
		printing_print(&printing,
			       (struct occasion){ .time_ns = second * NS_PER_SECOND + 999,
						  .interval_ns = NS_PER_SECOND });
	}
	assert_string_equal(printing.text, "  TIME  PID     RSS\n"
					   "  1.0s   42       0\n"
					   "  2.0s   42  -1.23M\n");
	printing_end(&printing);
}

static void an_empty_view_says_so_once(void **state)
{
	struct printing printing;

	(void)state;
	printing_begin(&printing, &text_format);
	printing.options.colour = true;
	report_add_table(&printing.report, &files);
	report_add_table(&printing.report, &rates);
	assert_string_equal(printing_print(&printing, final), "\033[1mFiles\033[0m\nNone.\n");
	printing_end(&printing);
}

static void invent_text(char *text, uint64_t *seed)
{
	static const char *const pieces[] = {
		"a",  "word", " ",    " (m)", "/",        "日",           "😀",   "\xcc\x81",
		"\n", "\r",   "\033", "\xff", "\xc2\x9b", "\xe2\x80\x8f", "\xe2", "\t",
	};

	*text = '\0';
	for (size_t left = random_below(seed, random_below(seed, 3) ? 6 : 150); left; left--)
		text = stpcpy(text, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
}

static struct cell invent_cell(enum column_type type, char *text, const char **list, uint64_t *seed)
{
	uint64_t number = random_below(seed, UINT64_MAX) >> random_below(seed, 64);

	invent_text(text, seed);
	if (type == COLUMN_LIST)
		return cell_list(list, random_below(seed, 30));
	if (type == COLUMN_TEXT || type == COLUMN_PATH)
		return cell_text(text);
	return number % 3 ? cell_int((int64_t)number) : cell_real(1e6 / (double)number);
}

/* The C library is the judge of what is printable, and how wide. */
static void assert_fits_a_terminal(const char *text)
{
	size_t column = 0;

	while (*text) {
		wchar_t character;
		int length = mbtowc(&character, text, MB_CUR_MAX);

		assert_in_range(length, 1, 4);
		assert_true(character == '\n' || (iswprint(character) && character != 0x200f));
		column = character == '\n' ? 0 : column + wcwidth(character);
		assert_in_range(column, 0, SCREEN_WIDTH);
		text += length;
	}
}

static void any_table_fits_the_screen_and_cannot_command_it(void **state)
{
	struct column columns[20];
	char texts[ARRAY_SIZE(columns)][1024] = { 0 };
	const char *list[30];
	uint64_t seed = 1;

	(void)state;
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		list[i] = texts[i % ARRAY_SIZE(texts)];
	for (int round = 0; round < 300; round++) {
		struct table_schema schema = { "t", "T", columns, 1 + random_below(&seed, 20), 0 };
		struct occasion occasion = { .interval_ns = round % 3 == 1,
					     .batch = round % 3 == 2 };
		struct cell cells[ARRAY_SIZE(columns)];
		struct printing printing;

		for (size_t i = 0; i < schema.column_count; i++)
			columns[i] =
				(struct column){ "k", "HEAD", random_below(&seed, COLUMN_BAR + 1) };
		printing_begin(&printing, &text_format);
		for (int report = 0; report < 4; report++) {
			struct table *table = report_add_table(&printing.report, &schema);

			for (size_t i = 0; i < schema.column_count; i++)
				cells[i] = invent_cell(columns[i].type, texts[i], list, &seed);
			table_add_row(table, cells, schema.column_count);
			table_add_note(table, "%s", texts[0]);
			printing_print(&printing, occasion);
		}
		assert_fits_a_terminal(printing.text);
		printing_end(&printing);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_final_table_has_title_notes_stacks_and_a_count_of_the_rest),
		cmocka_unit_test(a_long_path_keeps_its_end),
		cmocka_unit_test(a_recurring_table_continues_under_one_heading),
		cmocka_unit_test(an_empty_view_says_so_once),
		cmocka_unit_test(any_table_fits_the_screen_and_cannot_command_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
