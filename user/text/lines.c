#include "text/lines.h"

#include <string.h>
#include <unistr.h>

#include "text/scan.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SAMPLE_BYTES (16 * KIB)
#define END_OF_TEXT UINT32_MAX

static enum text_encoding encoding_by_mark(struct cursor head)
{
	uint64_t mark = cursor_little_endian(&head, 2);

	return mark == 0xfeff   ? ENCODING_UTF16_LITTLE
	       : mark == 0xfffe ? ENCODING_UTF16_BIG
				: ENCODING_BYTES;
}

void lines_init_preview(struct lines *lines, struct input *input, size_t size)
{
	struct cursor head = input_peek(input, size);

	*lines = (struct lines){ .held = MIN(cursor_left(&head), size) };
	lines->bytes = cursor_take(&head, lines->held);
	lines->encoding = encoding_by_mark(lines->bytes);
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

/* Removes what saving and pasting add. Byte-order marks come in mid-file too, from cat. */
static void tidy(char *text, bool starts_line)
{
	const char *from = text;
	char *out = text;

	while (*from) {
		size_t length = from[0] == '\033' && from[1] == '['
					? 2 + strspn(from + 2, "0123456789;?")
					: 0;

		if (length && from[length] && strchr("mKhl", from[length]))
			from += length + 1;
		else if (out == text && strncmp(from, BYTE_ORDER_MARK, 3) == 0)
			from += 3;
		else
			*out++ = *from++;
	}
	*out = '\0';
	from = text;
	for (const char *mark; starts_line && *(mark = skip_blanks(from)) == '>';)
		from = mark + 1;
	memmove(text, from, out + 1 - from);
}

/* Returns the end of the text. */
static char *decode_line(struct lines *lines, uint32_t unit)
{
	uint16_t units[LINE_MAX_BYTES + 1];
	size_t count = 0;
	size_t size = sizeof(lines->text) - 1;

	for (; unit != END_OF_TEXT && unit != '\n' && (unit != '\r' || !lines->cr_ends_lines);
	     unit = next_unit(lines)) {
		if (!unit || count >= LINE_MAX_BYTES + lines->in_pieces)
			lines->garbled = true;
		else
			units[count++] = unit;
		/* A piece does not end with the first half of a character. */
		lines->continues =
			lines->in_pieces && count >= LINE_MAX_BYTES + (unit >> 10 == 0x36);
		if (lines->continues)
			break;
	}
	if (lines->encoding == ENCODING_BYTES) {
		for (size = 0; size < count; size++)
			lines->text[size] = (char)units[size];
	} else if (!u16_to_u8(units, count, (uint8_t *)lines->text, &size)) {
		lines->garbled = true;
		size = 0;
	}
	return lines->text + size;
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
	/* Ctrl-Z ends a file from DOS. */
	while (out > lines->text && (out[-1] == '\r' || out[-1] == '\x1a'))
		out--;
	*out = '\0';
	if (lines->text[0] == *BYTE_ORDER_MARK || *skip_blanks(lines->text) == '>' ||
	    strchr(lines->text, '\033'))
		tidy(lines->text, !continued);
	return true;
}
