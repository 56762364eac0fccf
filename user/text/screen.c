#include "text/screen.h"

#include <string.h>

#include "text/glyph.h"

#define ELLIPSIS "…"

static size_t span_width(const char *text, const char *end)
{
	size_t width = 0;

	while (text < end) {
		struct glyph glyph = glyph_at(text);

		width += glyph_width(&glyph);
		text = glyph.next;
	}
	return width;
}

size_t screen_text_width(const char *text)
{
	return span_width(text, text + strlen(text));
}

/* Stops before it would pass column @limit, and returns how far it got. */
static const char *put_span(struct screen *screen, const char *text, const char *end, size_t limit)
{
	while (text < end) {
		struct glyph glyph = glyph_at(text);
		size_t width = glyph_width(&glyph);

		if (screen->column + width > limit)
			break;
		for (; screen->spaces_owed; screen->spaces_owed--)
			putc_unlocked(' ', screen->out);
		if (glyph.needs_escape)
			fputs(glyph_escape(&glyph).text, screen->out);
		else
			for (; text < glyph.next; text++)
				putc_unlocked(*text, screen->out);
		screen->column += width;
		text = glyph.next;
	}
	return text;
}

void screen_put(struct screen *screen, const char *text)
{
	put_span(screen, text, text + strlen(text), SIZE_MAX);
}

void screen_put_start(struct screen *screen, const char *text, size_t width)
{
	if (screen_text_width(text) <= width) {
		screen_put(screen, text);
		return;
	}
	put_span(screen, text, text + strlen(text), screen->column + width - 1);
	screen_put(screen, ELLIPSIS);
}

void screen_put_end(struct screen *screen, const char *text, size_t width)
{
	size_t left = screen_text_width(text);

	if (left > width) {
		screen_put(screen, ELLIPSIS);
		while (left >= width) {
			struct glyph glyph = glyph_at(text);

			left -= glyph_width(&glyph);
			text = glyph.next;
		}
	}
	screen_put(screen, text);
}

void screen_put_paragraph(struct screen *screen, const char *text, size_t indent)
{
	while (*text) {
		const char *end = strchrnul(text, ' ');
		size_t width = span_width(text, end);

		/* A word that no line could hold is broken where it stands. */
		if (screen->column + width > SCREEN_WIDTH && indent + width <= SCREEN_WIDTH) {
			screen_end_line(screen);
			screen_move_to(screen, indent);
		}
		while ((text = put_span(screen, text, end, SCREEN_WIDTH)) < end) {
			screen_end_line(screen);
			screen_move_to(screen, indent);
		}
		for (; *text == ' '; text++)
			screen_move_to(screen, screen->column + 1);
	}
	screen_end_line(screen);
}

void screen_move_to(struct screen *screen, size_t column)
{
	if (column <= screen->column)
		return;
	screen->spaces_owed += column - screen->column;
	screen->column = column;
}

void screen_end_line(struct screen *screen)
{
	putc_unlocked('\n', screen->out);
	screen->column = screen->spaces_owed = 0;
}

void screen_set_style(struct screen *screen, enum style style)
{
	if (screen->colour)
		fprintf(screen->out, "\033[%dm", style);
}
