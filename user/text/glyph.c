#include "text/glyph.h"

#include <stdio.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

#include "base/macros.h"

static bool is_control(uint32_t character)
{
	static const struct {
		uint32_t first, last;
	} ranges[] = {
		{ 0x0000, 0x001f }, { 0x007f, 0x009f }, { 0x00ad, 0x00ad }, { 0x061c, 0x061c },
		{ 0x180e, 0x180e }, { 0x200b, 0x200f }, { 0x2028, 0x202e }, { 0x2060, 0x206f },
		{ 0xfeff, 0xfeff }, { 0xfff9, 0xfffb }, { 0xfffe, 0xffff }, { 0xe0000, 0xe007f },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges) && character >= ranges[i].first; i++)
		if (character <= ranges[i].last)
			return true;
	return false;
}

struct glyph glyph_at(const char *text)
{
	struct glyph glyph = { .next = text + 1, .character = (uint8_t)*text, .bytes = { *text } };

	if (glyph.character >= 0x80) {
		int length = u8_strmbtouc(&glyph.character, (const uint8_t *)text);

		glyph.is_stray_byte = length < 0;
		glyph.next = text + MAX(length, 1);
		memcpy(glyph.bytes, text, glyph.next - text);
	}
	glyph.needs_escape = glyph.is_stray_byte || is_control(glyph.character);
	return glyph;
}

struct escape glyph_escape(const struct glyph *glyph)
{
	uint32_t character = glyph->character;
	struct escape escape;

	if (character == '\n' || character == '\t')
		sprintf(escape.text, "\\%c", character == '\n' ? 'n' : 't');
	else if (glyph->is_stray_byte || character < 0x80)
		sprintf(escape.text, "\\x%02x", character);
	else
		sprintf(escape.text, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
	return escape;
}

unsigned glyph_width(const struct glyph *glyph)
{
	if (glyph->needs_escape)
		return strlen(glyph_escape(glyph).text);
	return glyph->character < 0x80 ? 1 : uc_width(glyph->character, "UTF-8");
}
