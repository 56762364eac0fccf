/*
 * Takes untrusted text apart into characters, and says how each is shown: as it is, or as an escape
 * such as \n, \x1b, \u202e or \U000e0041. The answers are libunistring's, because the C library's
 * depend on the locales that a machine has, and a replay must print the same on any machine.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One character, or one byte that is not UTF-8. */
struct glyph {
	const char *next; /* in the text */
	uint32_t character;
	bool is_stray_byte;
	/* True too of one that commands a terminal, reorders text or hides in it. */
	bool needs_escape;
	char bytes[5];
};

struct escape {
	char text[sizeof("\\U0010ffff")];
};

/* @text is not at its end. */
struct glyph glyph_at(const char *text);
struct escape glyph_escape(const struct glyph *glyph);
/* In terminal columns; that of its escape if it needs one. */
unsigned glyph_width(const struct glyph *glyph);
