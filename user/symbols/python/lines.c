#include "symbols/python/lines.h"

#define NO_LINE_3_10 (-128)
#define CODE_UNIT 2
/* The kinds of entry from 3.11. Lower ones stay on the line, and have one byte more. */
enum {
	ONE_LINE_FIRST = 10,
	NO_COLUMNS = 13,
	LONG_FORM,
	NO_LOCATION,
};

/* Pairs of steps in the offset and in the line. */
static int64_t line_in_3_9(struct cursor *table, int64_t line, int64_t offset)
{
	while (cursor_left(table) && (offset -= cursor_byte(table)) >= 0)
		line += (int8_t)cursor_byte(table);
	return line;
}

/* Pairs of a length of code and the step to its line. */
static int64_t line_in_3_10(struct cursor *table, int64_t line, int64_t offset)
{
	while (cursor_left(table)) {
		offset -= cursor_byte(table);

		int step = (int)(int8_t)cursor_byte(table);

		line += step == NO_LINE_3_10 ? 0 : step;
		if (offset < 0)
			return step == NO_LINE_3_10 ? 0 : line;
	}
	return 0;
}

/* Six bits a byte, with the sign in the lowest. */
static int64_t read_step(struct cursor *table)
{
	uint32_t value = 0;
	uint8_t byte = 0x40;

	for (unsigned shift = 0; byte & 0x40 && shift < 32; shift += 6) {
		byte = cursor_byte(table);
		value |= (uint32_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

/* Only the first byte of an entry has its top bit set. */
static int64_t line_in_3_11(struct cursor *table, int64_t line, int64_t offset)
{
	while (cursor_left(table)) {
		uint8_t first = cursor_byte(table);
		unsigned kind = first >> 3 & 15;

		if (!(first & 0x80))
			continue;
		if (kind == NO_COLUMNS || kind == LONG_FORM)
			line += read_step(table);
		else if (kind >= ONE_LINE_FIRST && kind != NO_LOCATION)
			line += kind - ONE_LINE_FIRST;
		offset -= (int64_t)CODE_UNIT * ((first & 7) + 1);
		if (offset < 0)
			return kind == NO_LOCATION ? 0 : line;
	}
	return 0;
}

uint32_t python_line_at(unsigned minor, struct cursor table, int32_t first_line, int32_t offset)
{
	int64_t line = offset < 0    ? first_line
		       : minor <= 9  ? line_in_3_9(&table, first_line, offset)
		       : minor == 10 ? line_in_3_10(&table, first_line, offset)
				     : line_in_3_11(&table, first_line, offset);

	return line > 0 && line <= INT32_MAX ? line : 0;
}
