#include "unit.h"

#include "base/cleanup.h"
#include "text/plain.h"
#include "text/screen.h"

static void assert_shown_as(const char *text, const char *expected, size_t width)
{
	AUTO_FREE char *plain = plain_text(text, "", "");
	AUTO_FREE char *shown = NULL;
	size_t size;
	struct screen screen = { .out = open_memstream(&shown, &size) };

	screen_put(&screen, text);
	fclose(screen.out);
	assert_string_equal(shown, expected);
	assert_string_equal(plain, expected);
	assert_int_equal(screen.column, width);
	assert_int_equal(screen_text_width(text), width);
}

static void an_escape_names_one_character_only(void **state)
{
	(void)state;
	assert_shown_as("\U000e0041", "\\U000e0041", 10);
	assert_shown_as("\ue0041", "\ue0041", 2);
	assert_shown_as("\u200f1", "\\u200f1", 7);
	assert_shown_as("\033[\n\t\xc2\x9b", "\\x1b[\\n\\t\\u009b", 15);
}

static void what_is_not_utf8_is_shown_byte_by_byte(void **state)
{
	(void)state;
	assert_shown_as("\xc0\xaf", "\\xc0\\xaf", 8);                    /* overlong */
	assert_shown_as("\xed\xa0\x80", "\\xed\\xa0\\x80", 12);          /* a surrogate */
	assert_shown_as("\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", 16); /* past U+10FFFF */
	assert_shown_as("x\xf0\x9f\x98", "x\\xf0\\x9f\\x98", 13);        /* cut short */
}

static void width_is_in_terminal_columns(void **state)
{
	(void)state;
	assert_shown_as("é日😀", "é日😀", 5);
	assert_shown_as("e\u0301", "e\u0301", 1);
	assert_shown_as("\u0915\u0941", "\u0915\u0941", 1);
	assert_shown_as("\U00020000\U0001d400", "\U00020000\U0001d400", 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_escape_names_one_character_only),
		cmocka_unit_test(what_is_not_utf8_is_shown_byte_by_byte),
		cmocka_unit_test(width_is_in_terminal_columns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
