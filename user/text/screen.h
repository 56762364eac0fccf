/*
 * Writes untrusted text for a terminal and keeps count of the column. Control characters and bytes
 * that are not UTF-8 come out as escapes such as \n, \x1b and \u202e.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Fixed, whatever the terminal, so that a replay prints what the live run did. */
#define SCREEN_WIDTH 100

struct screen {
	FILE *out;
	bool colour;
	size_t column;
	size_t spaces_owed; /* written only if something follows them on the line */
};

enum style {
	STYLE_PLAIN = 0,
	STYLE_BOLD = 1,
	STYLE_FAINT = 2,
};

size_t screen_text_width(const char *text);

void screen_put(struct screen *screen, const char *text);
/* These put at most @width columns, with an ellipsis for what is left out. */
void screen_put_start(struct screen *screen, const char *text, size_t width);
void screen_put_end(struct screen *screen, const char *text, size_t width);
/* Puts whole lines, broken between words, those after the first indented by @indent. */
void screen_put_paragraph(struct screen *screen, const char *text, size_t indent);

void screen_move_to(struct screen *screen, size_t column);
void screen_end_line(struct screen *screen);
void screen_set_style(struct screen *screen, enum style style);
