#define NCURSES_WIDECHAR 1
#include "top/paint.h"

#include <curses.h>
#include <wchar.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "text/glyph.h"
#include "text/plain.h"

struct glyphs {
	ARRAY(wchar_t) characters;
	int width;
};

static void add_glyph(struct glyphs *glyphs, wchar_t character)
{
	ARRAY_PUSH(&glyphs->characters, character);
	glyphs->width += wcwidth(character);
}

static struct glyphs glyphs_of(const char *text)
{
	AUTO_FREE char *plain = plain_text(text, "", "");
	struct glyphs glyphs = { 0 };

	for (const char *at = plain; *at;) {
		struct glyph glyph = glyph_at(at);

		at = glyph.next;
		/* A combining mark at the start would join whatever stands before. */
		if (wcwidth((wchar_t)glyph.character) >= (glyphs.width ? 0 : 1)) {
			add_glyph(&glyphs, (wchar_t)glyph.character);
			continue;
		}

		struct escape escape = glyph_escape(&glyph);

		for (const char *letter = escape.text; *letter; letter++)
			add_glyph(&glyphs, *letter);
	}
	ARRAY_PUSH(&glyphs.characters, L'\0'); /* ncurses reads one more than it is told to */
	glyphs.characters.count--;
	return glyphs;
}

const char *paint_symbol(const char *symbol, const char *plain)
{
	return wcwidth((wchar_t)glyph_at(symbol).character) == 1 ? symbol : plain;
}

static void put_spaces(int count)
{
	while (count-- > 0)
		addch(' ');
}

static void put_cut_mark(void)
{
	addstr(paint_symbol("…", "~"));
}

/* Returns the columns that it took. */
static int put_glyphs(const struct glyphs *glyphs, int room, bool keeps_end)
{
	const wchar_t *first = glyphs->characters.items;
	size_t count = glyphs->characters.count;
	bool is_cut = glyphs->width > room;
	int width = glyphs->width + is_cut;

	if (!count || room < 1)
		return 0;
	for (; count && width > room; count--)
		width -= wcwidth(keeps_end ? *first++ : first[count - 1]);
	if (is_cut && keeps_end)
		put_cut_mark();
	if (count)
		addnwstr(first, (int)count);
	if (is_cut && !keeps_end)
		put_cut_mark();
	return width;
}

/* The last column stays empty, since writing there would move the cursor to the next line. */
static int room_left(void)
{
	return COLS - 1 - getcurx(stdscr);
}

void paint_field(const char *text, int width, enum fit fit)
{
	struct glyphs glyphs = glyphs_of(text);
	int room = MIN(width, room_left());
	int indent = fit == FIT_RIGHT ? MAX(room - glyphs.width, 0) : 0;

	put_spaces(indent);
	put_spaces(room - indent - put_glyphs(&glyphs, room - indent, fit == FIT_END));
	ARRAY_FREE(&glyphs.characters);
}

void paint_text(const char *text)
{
	struct glyphs glyphs = glyphs_of(text);

	put_glyphs(&glyphs, room_left(), false);
	ARRAY_FREE(&glyphs.characters);
}
