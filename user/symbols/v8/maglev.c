#include "symbols/v8/maglev.h"

#include "base/cleanup.h"
#include "base/cursor.h"
#include "symbols/frames/target_memory.h"
#include "symbols/v8/translation.h"

/* These formats are not exported, and change with each version. */
#define KNOWN_MAJOR 13
#define TRANSLATIONS_INDEX 0
#define BYTECODES_INDEX 2
#define FIRST_EXIT_INDEX 12
#define EXIT_ITEMS 3
#define EXIT_TRANSLATION 1
#define MAX_SAFEPOINT_BYTES (256 * KIB)

/* It follows the instructions. */
struct safepoint_header {
	uint32_t stack_slots, count;
	uint32_t has_exits : 1, register_bytes : 3, offset_bytes : 3, exit_bytes : 3;
	uint32_t tagged_slots;
};

static bool is_maglev(const struct v8_heap *heap, const struct v8_code *code)
{
	uint64_t kind = v8_field(heap, code->object, heap->code_flags) & heap->kind_mask;

	return heap->major == KNOWN_MAJOR && kind - 1 == (uint64_t)heap->baseline_kind;
}

/* The number of the exit for the call that returns to @offset, or -1. */
static int64_t find_exit(const struct v8_heap *heap, const struct v8_code *code, uint64_t offset)
{
	uint64_t table = code->start + (uint32_t)v8_field(heap, code->object, heap->code_size);
	struct safepoint_header header;

	if (!target_read(heap->pid, table, &header, sizeof(header)) || !header.has_exits)
		return -1;

	uint64_t rest = 1 + header.register_bytes;
	uint64_t size = header.count * (rest + header.exit_bytes + 2 * (size_t)header.offset_bytes);
	AUTO_FREE uint8_t *bytes =
		target_copy(heap->pid, table + sizeof(header), size, MAX_SAFEPOINT_BYTES);

	for (struct cursor at = cursor_over(bytes ?: (uint8_t *)"", bytes ? size : 0);
	     cursor_left(&at); cursor_take(&at, rest)) {
		uint64_t returns_to = cursor_little_endian(&at, header.offset_bytes);
		int64_t exit = (int64_t)cursor_little_endian(&at, header.exit_bytes) - 1;
		/* Once the code has been thrown away, the call returns here instead. */
		uint64_t diverted_to = cursor_little_endian(&at, header.offset_bytes) - 1;

		if (offset == returns_to || offset == diverted_to)
			return exit;
	}
	return -1;
}

static size_t read_frames(const struct v8_heap *heap, const struct v8_code *code, int64_t exit,
			  struct v8_resumed_frame frames[CODE_MAX_FRAMES])
{
	size_t size = 0;
	AUTO_FREE uint8_t *bytes =
		v8_bytes(heap, v8_item(heap, code->inlinings, TRANSLATIONS_INDEX), &size);
	uint32_t start = v8_integer(v8_item(
		heap, code->inlinings, FIRST_EXIT_INDEX + exit * EXIT_ITEMS + EXIT_TRANSLATION));

	return bytes ? v8_translate(bytes, size, start, frames, CODE_MAX_FRAMES) : 0;
}

bool v8_add_maglev(const struct v8_heap *heap, struct v8_scripts *scripts,
		   const struct v8_code *code, uint64_t address,
		   struct code_description *description)
{
	struct v8_resumed_frame frames[CODE_MAX_FRAMES];
	int64_t exit =
		is_maglev(heap, code) ? find_exit(heap, code, address + 1 - code->start) : -1;
	size_t count = exit < 0 ? 0 : read_frames(heap, code, exit, frames);
	uint64_t literals = v8_item(heap, code->inlinings, heap->literals_index);
	uint64_t all_bytecodes = v8_item(heap, code->inlinings, BYTECODES_INDEX);

	for (size_t i = count; i--;) {
		uint64_t bytecodes = v8_item(heap, all_bytecodes, frames[i].bytecodes);

		if (!v8_add_function(heap, scripts, v8_item(heap, literals, frames[i].shared),
				     v8_character_at(heap, bytecodes, frames[i].offset),
				     description)) {
			code_clear(description);
			return false;
		}
	}
	return count;
}
