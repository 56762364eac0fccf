#include "symbols/v8/compiled.h"

#include <string.h>

#include "base/cleanup.h"
#include "symbols/frames/target_memory.h"
#include "symbols/v8/positions.h"

#define CODE_ALIGNMENT 16
#define PIECE_BYTES 4096
#define MAX_CODE_BYTES (512 * KIB)
#define LOWEST_OBJECT (64 * KIB)
#define CODE_FIELDS 10
#define STREAM_CODE 8
#define STREAM_MOST_HEADER_BYTES 128
#define WRAPPED 8
#define BYTECODE_LENGTH 8

struct inlining {
	uint64_t call; /* a packed position */
	int32_t literal, padding;
};

static bool is_array(const struct v8_heap *heap, int32_t type)
{
	return type > 0 && (type == heap->array_type || type == heap->protected_array_type ||
			    type == heap->trusted_array_type);
}

/* The order of its first fields varies, but the table always comes right after what it leads to. */
bool v8_read_code(const struct v8_heap *heap, uint64_t object, struct v8_code *code)
{
	if (v8_type(heap, object) != heap->code_type)
		return false;
	code->object = object;
	for (int64_t offset = V8_WORD; offset <= 2 * (int64_t)V8_WORD; offset += V8_WORD) {
		uint64_t field = v8_field(heap, object, offset);
		int32_t type = v8_type(heap, field);

		code->table = v8_field(heap, object, offset + V8_WORD);
		code->bytecodes = type == heap->bytecode_type ? field : 0;
		code->inlinings = is_array(heap, type) ? field : 0;
		if (code->bytecodes || code->inlinings)
			return true;
	}
	return false;
}

/* From version 11 the instructions are an object of their own, which leads to the Code. */
static bool read_holder(const struct v8_heap *heap, uint64_t holder, struct v8_code *code)
{
	uint64_t object = heap->stream_type ? v8_field(heap, holder, STREAM_CODE) : holder;

	code->start = heap->stream_type ? 0 : holder - 1 + heap->old_code_start;
	for (int64_t i = 1; i < CODE_FIELDS && !code->start; i++) {
		uint64_t field = v8_field(heap, object, i * V8_WORD);

		if (field - holder < STREAM_MOST_HEADER_BYTES && field % CODE_ALIGNMENT == 0)
			code->start = field;
	}
	return code->start && v8_read_code(heap, object, code);
}

/* Most words are instructions, and few of those look like a map's address, which is never low. */
static bool is_holder(const struct v8_heap *heap, uint64_t address, uint64_t first_word)
{
	return first_word % V8_WORD == 1 && first_word >= LOWEST_OBJECT && first_word >> 47 == 0 &&
	       v8_type(heap, address + 1) == (heap->stream_type ?: heap->code_type);
}

/* The function in the frame may have other code by now, so the holder is sought below the address.
 */
bool v8_find_code(const struct v8_heap *heap, uint64_t address, uint64_t lowest,
		  struct v8_code *code)
{
	uint64_t words[PIECE_BYTES / V8_WORD];

	lowest = MAX(lowest, saturating_subtract(address, MAX_CODE_BYTES));
	for (uint64_t piece = align_down(address, PIECE_BYTES); piece >= lowest && piece;
	     piece -= PIECE_BYTES) {
		if (!target_read(heap->pid, piece, words, sizeof(words)))
			return false;
		for (size_t i = MIN(address - piece, sizeof(words)) / V8_WORD; i--;)
			if (is_holder(heap, piece + i * V8_WORD, words[i]))
				return read_holder(heap, piece + i * V8_WORD + 1, code);
	}
	return false;
}

int64_t v8_bytecode_offset(const struct v8_heap *heap, const struct v8_code *code, uint64_t address)
{
	size_t table_size = 0;
	AUTO_FREE uint8_t *table = v8_bytes(heap, code->table, &table_size);
	uint32_t size = v8_integer(v8_field(heap, code->bytecodes, BYTECODE_LENGTH));
	AUTO_FREE uint8_t *bytecodes = target_copy(
		heap->pid, code->bytecodes - 1 + heap->bytecode_start, size, MAX_CODE_BYTES);

	if (!table || !bytecodes)
		return -1;
	return v8_baseline_offset(cursor_over(table, table_size), cursor_over(bytecodes, size),
				  heap->bytecode_sizes, heap->bytecode_count,
				  address - code->start);
}

uint64_t v8_own_function(const struct v8_heap *heap, const struct v8_code *code)
{
	uint64_t item =
		v8_item(heap, code->inlinings, heap->wrapped_shared_index ?: heap->shared_index);

	return v8_type(heap, item) == heap->shared_type ? item : v8_field(heap, item, WRAPPED);
}

bool v8_add_optimised(const struct v8_heap *heap, struct v8_scripts *scripts,
		      const struct v8_code *code, uint64_t address,
		      struct code_description *description)
{
	size_t table_size = 0, calls_size = 0;
	AUTO_FREE uint8_t *table = v8_bytes(heap, code->table, &table_size);
	AUTO_FREE struct inlining *calls = (void *)v8_bytes(
		heap, v8_item(heap, code->inlinings, heap->inlinings_index), &calls_size);
	uint64_t literals = v8_item(heap, code->inlinings, heap->literals_index);
	struct v8_position position =
		v8_position_at(cursor_over(table ?: (uint8_t *)"", table ? table_size : 0),
			       (int64_t)(address - code->start));

	while (position.inlining >= 0 && description->frames.count < CODE_MAX_FRAMES) {
		if (!calls || (size_t)position.inlining >= calls_size / sizeof(*calls))
			return false;

		const struct inlining *call = &calls[position.inlining];

		if (!v8_add_function(heap, scripts,
				     call->literal < 0 ? v8_own_function(heap, code)
						       : v8_item(heap, literals, call->literal),
				     position.character, description))
			return false;
		position = v8_position_unpack(call->call);
	}
	return v8_add_function(heap, scripts, v8_own_function(heap, code),
			       position.inlining < 0 ? position.character : -1, description);
}
