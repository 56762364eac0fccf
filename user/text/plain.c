#include "text/plain.h"

#include <string.h>

#include "base/alloc.h"
#include "text/glyph.h"

/* No escape is longer than this for each byte that it stands for. */
#define MOST_GROWTH 4

static bool is_among(const char *set, uint32_t character)
{
	return character < 0x80 && strchr(set, (int)character);
}

static char *put_text(char *end, const char *text, const char *reserved, const char *spared)
{
	for (struct glyph glyph; *text; text = glyph.next) {
		glyph = glyph_at(text);
		if (is_among(reserved, glyph.character) ||
		    (glyph.needs_escape && !is_among(spared, glyph.character)))
			end = stpcpy(end, glyph_escape(&glyph).text);
		else
			end = stpcpy(end, glyph.character == '\\' ? "\\\\" : glyph.bytes);
	}
	return end;
}

char *plain_text(const char *text, const char *reserved, const char *spared)
{
	char *plain = xcalloc(strlen(text) + 1, MOST_GROWTH);

	put_text(plain, text, reserved, spared);
	return plain;
}

char *plain_join(const char *const *texts, size_t count, const char *separator, const char *spared)
{
	size_t size = 1;

	for (size_t i = 0; i < count; i++)
		size += strlen(texts[i]) + 1;

	char *joined = xcalloc(size, MOST_GROWTH);
	char *end = joined;

	for (size_t i = 0; i < count; i++)
		end = put_text(stpcpy(end, i ? separator : ""), texts[i], separator, spared);
	return joined;
}
