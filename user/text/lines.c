#include "text/lines.h"

#include <string.h>

#define SAMPLE_BYTES (16 * KIB)
#define END_OF_TEXT UINT32_MAX

/* Without a byte-order mark, UTF-16 shows by the zero in every other byte of its ASCII. */
static enum text_encoding detect_encoding(struct cursor sample)
{
	size_t size = MIN(cursor_left(&sample), SAMPLE_BYTES);
	size_t zeros[2] = { 0 };

	for (size_t i = 0; i < size; i++)
		zeros[i % 2] += !cursor_byte(&sample);
	if (zeros[1] > size / 4 && zeros[0] < size / 8)
		return ENCODING_UTF16_LITTLE;
	return zeros[0] > size / 4 && zeros[1] < size / 8 ? ENCODING_UTF16_BIG : ENCODING_BYTES;
}

void lines_init_preview(struct lines *lines, struct input *input, size_t size)
{
	struct cursor head = input_peek(input, size);

	*lines = (struct lines){ .held = MIN(cursor_left(&head), size) };
	lines->bytes = cursor_take(&head, lines->held);
	lines->encoding = detect_encoding(lines->bytes);
	/* Where there are newlines, a lone CR is part of a name. */
	lines->cr_ends_lines = !memchr(lines->bytes.at, '\n', MIN(lines->held, SAMPLE_BYTES));
}

void lines_init(struct lines *lines, struct input *input)
{
	lines_init_preview(lines, input, SAMPLE_BYTES);
	lines->input = input;
}

static uint32_t next_unit(struct lines *lines)
{
	unsigned size = lines->encoding == ENCODING_BYTES ? 1 : 2;

	if (cursor_left(&lines->bytes) < size && lines->input) {
		input_consume(lines->input, lines->held - cursor_left(&lines->bytes));
		lines->bytes = input_peek(lines->input, size);
		lines->held = cursor_left(&lines->bytes);
	}
	if (cursor_left(&lines->bytes) < size)
		return END_OF_TEXT;

	uint32_t unit = cursor_little_endian(&lines->bytes, size);

	return lines->encoding == ENCODING_UTF16_BIG ? __builtin_bswap16(unit) : unit;
}

static char *put_utf8(char *out, uint32_t character)
{
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	unsigned following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*out++ = (char)(leads[following] | character >> 6 * following);
	while (following--)
		*out++ = (char)(0x80 | (character >> 6 * following & 0x3f));
	return out;
}

/* Removes byte-order marks at the start, which cat leaves in mid-file too, and CSI sequences. */
static void tidy(char *text)
{
	const char *from = text;

	while (strncmp(from, "\xef\xbb\xbf", 3) == 0)
		from += 3;
	while (*from) {
		size_t length = from[0] == '\033' && from[1] == '['
					? 2 + strspn(from + 2, "0123456789;?")
					: 0;

		if (length && from[length] && strchr("mKhl", from[length]))
			from += length + 1;
		else
			*text++ = *from++;
	}
	*text = '\0';
}

/* Returns the end of the text. */
static char *decode_line(struct lines *lines, uint32_t unit)
{
	char *out = lines->text;
	uint32_t high_surrogate = 0;

	for (; unit != END_OF_TEXT && unit != '\n' && (unit != '\r' || !lines->cr_ends_lines);
	     unit = next_unit(lines)) {
		if (!unit || out >= lines->text + LINE_MAX_BYTES)
			lines->garbled = true;
		else if (lines->encoding == ENCODING_BYTES)
			*out++ = (char)unit;
		else if (unit >> 10 == 0xdc00 >> 10 && high_surrogate)
			out = put_utf8(out, ((high_surrogate - 0xd7c0) << 10) + (unit & 0x3ff));
		else if (unit >> 10 != 0xd800 >> 10)
			out = put_utf8(out, unit);
		high_surrogate = unit >> 10 == 0xd800 >> 10 ? unit : 0;
		lines->continues = lines->in_pieces && out >= lines->text + LINE_MAX_BYTES;
		if (lines->continues)
			break;
	}
	return out;
}

/* The quick way, for a whole line of plain bytes that is at hand. Returns its end, or NULL. */
static char *copy_line(struct lines *lines)
{
	const uint8_t *start = lines->bytes.at;
	const uint8_t *end = NULL;

	if (lines->encoding == ENCODING_BYTES && !lines->cr_ends_lines)
		end = memchr(start, '\n', MIN(cursor_left(&lines->bytes), LINE_MAX_BYTES));
	if (!end || memchr(start, '\0', end - start))
		return NULL;
	lines->bytes.at = end + 1;
	return mempcpy(lines->text, start, end - start);
}

bool lines_next(struct lines *lines)
{
	bool continued = lines->continues;

	lines->garbled = lines->continues = false;

	char *out = copy_line(lines);

	if (!out) {
		uint32_t unit = next_unit(lines);

		if (unit == END_OF_TEXT)
			return false;
		out = decode_line(lines, unit);
	}
	lines->number += !continued;
	while (out > lines->text && out[-1] == '\r')
		out--;
	*out = '\0';
	if (lines->text[0] == '\xef' || strchr(lines->text, '\033'))
		tidy(lines->text);
	return true;
}
