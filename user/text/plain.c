#include "text/plain.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "text/unicode.h"

/* No escape is longer than this for each byte that it stands for. */
#define MOST_GROWTH 4

static bool is_among(const char *set, uint32_t character)
{
	return character < 0x80 && strchr(set, (int)character);
}

static int put_escape(char *into, uint32_t character, size_t length)
{
	if (character == '\n' || character == '\t')
		return sprintf(into, "\\%c", character == '\n' ? 'n' : 't');
	if (length <= 1)
		return sprintf(into, "\\x%02x", character);
	return sprintf(into, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
}

static char *put_text(char *end, const char *text, const char *reserved, const char *spared)
{
	while (*text) {
		uint32_t character;
		size_t length = unicode_decode(text, &character);

		if (!length || is_among(reserved, character) ||
		    (unicode_is_control(character) && !is_among(spared, character)))
			end += put_escape(end, character, length);
		else if (character == '\\')
			end = stpcpy(end, "\\\\");
		else
			end = mempcpy(end, text, length);
		text += MAX(length, 1);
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
