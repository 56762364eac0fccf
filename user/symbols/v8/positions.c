#include "symbols/v8/positions.h"

#define FUNCTION_ENTRY UINT64_MAX /* the offset before the first */
#define IS_EXTERNAL 1
#define CHARACTER_BITS 30
#define INLINING_BITS 16
#define PREFIX_BYTECODES 4 /* wide and extra wide, and both again for debugging */

struct v8_position v8_position_unpack(uint64_t packed)
{
	int32_t character = (int32_t)(packed >> 1 & ((1U << CHARACTER_BITS) - 1));
	int32_t inlining = (int32_t)(packed >> (1 + CHARACTER_BITS) & ((1U << INLINING_BITS) - 1));

	return (struct v8_position){ packed & IS_EXTERNAL ? -1 : character - 1, inlining - 1 };
}

/* Steps in the offset, whose sign only marks a statement, and in the packed position. */
struct v8_position v8_position_at(struct cursor table, int64_t offset)
{
	uint64_t at = FUNCTION_ENTRY, packed = 0;

	while (cursor_left(&table)) {
		at += cursor_varint(&table) >> 1;

		uint64_t step = cursor_varint(&table);

		if (table.failed || (packed && (int64_t)at > offset))
			break;
		packed += step >> 1 ^ -(step & 1);
	}
	return v8_position_unpack(packed);
}

int64_t v8_baseline_offset(struct cursor table, struct cursor bytecodes, const uint8_t *sizes,
			   size_t count, uint64_t code_offset)
{
	const uint8_t *first = bytecodes.at;
	uint64_t end = cursor_varint(&table); /* of the prologue */
	int64_t offset = 0;

	while (end <= code_offset) {
		offset = bytecodes.at - first;
		end += cursor_varint(&table);

		uint8_t bytecode = cursor_byte(&bytecodes);
		size_t width = bytecode < PREFIX_BYTECODES ? 1 + bytecode % 2 : 0;

		bytecode = width ? cursor_byte(&bytecodes) : bytecode;
		if (bytecode >= count || table.failed || bytecodes.failed)
			return -1;
		cursor_take(&bytecodes, sizes[width * count + bytecode] - 1);
	}
	return offset;
}
