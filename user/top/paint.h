/* Puts untrusted text on the ncurses screen, within its edges. */
#pragma once

enum fit {
	FIT_LEFT,
	FIT_RIGHT,
	FIT_END, /* on the left; but if it is too long, it is the start that goes */
};

/*
 * Writes at most @width columns at the cursor, which it leaves after them. What the locale cannot
 * show comes out as escapes.
 */
void paint_field(const char *text, int width, enum fit fit);
/* @symbol if the locale has it, and otherwise @plain. */
const char *paint_symbol(const char *symbol, const char *plain);
/* As much as the line has room for, without padding. */
void paint_text(const char *text);
