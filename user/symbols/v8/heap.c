#include "symbols/v8/heap.h"

#include <string.h>
#include <unistr.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/frames/target_memory.h"

#define PREFIX "v8dbg_"
#define MAJOR_SYMBOL "_ZN2v88internal7Version6major_E"
#define SIZES_SYMBOL "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define OLDEST_MAJOR 10
#define NEWEST_MAJOR 13
#define OPERAND_WIDTHS 3
#define MAX_BYTECODES 256
#define UNCOMPRESSED_SHIFT 31

#define TAG_BITS UINT64_C(3)
#define ARRAY_LENGTH 8
#define ARRAY_ITEMS 16
#define MAX_BYTES (4 * MIB)

/* A string's type says what follows its length. */
#define STRING_LENGTH 12
#define STRING_FIRST 16
#define STRING_SECOND 24
#define STRING_SHAPE 7
#define STRING_IS_NARROW 8
#define STRING_IS_UNCACHED 16
#define MAX_STRING_PARTS 64
enum {
	SHAPE_FLAT,
	SHAPE_JOINED,
	SHAPE_EXTERNAL,
	SHAPE_SLICE,
	SHAPE_THIN = 5
};

struct reading {
	struct v8_heap *heap;
	const struct elf_file *elf;
};

static void take_symbol(void *context, const char *name, const GElf_Sym *symbol)
{
#define V8_ROW(member, start) { offsetof(struct v8_heap, member), PREFIX start },
	static const struct {
		size_t member;
		const char *start;
	} wanted[] = { V8_CONSTANTS(V8_ROW){ offsetof(struct v8_heap, major), MAJOR_SYMBOL } };
	const struct reading *reading = context;
	struct v8_heap *heap = reading->heap;

	if (strcmp(name, SIZES_SYMBOL) == 0 && !heap->bytecode_sizes &&
	    symbol->st_size <= (size_t)OPERAND_WIDTHS * MAX_BYTECODES) {
		heap->bytecode_sizes = xcalloc(symbol->st_size + 1, 1);
		heap->bytecode_count = elf_file_read_at(reading->elf, symbol->st_value,
							heap->bytecode_sizes, symbol->st_size)
					       ? symbol->st_size / OPERAND_WIDTHS
					       : 0;
	}
	for (size_t i = 0;
	     (*name == *PREFIX || symbol->st_size == sizeof(int32_t)) && i < ARRAY_SIZE(wanted);
	     i++)
		if (strncmp(name, wanted[i].start, strlen(wanted[i].start)) == 0)
			elf_file_read_at(reading->elf, symbol->st_value,
					 (char *)heap + wanted[i].member, sizeof(int32_t));
}

/* Newer builds keep the table of sizes to themselves. */
static void take_local_symbol(void *context, const GElf_Sym *symbol)
{
	const struct reading *reading = context;
	struct elf_symbols symbols;
	char name[SYMBOL_NAME_SIZE];

	if (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_size % OPERAND_WIDTHS ||
	    symbol->st_size < 2 * (size_t)MAX_BYTECODES ||
	    symbol->st_size > (size_t)OPERAND_WIDTHS * MAX_BYTECODES ||
	    !elf_symbols_find(&symbols, reading->elf, ".symtab"))
		return;
	elf_symbols_name(&symbols, symbol->st_name, name);
	take_symbol(context, name, symbol);
}

const char *v8_heap_init(struct v8_heap *heap, const struct candidate *library)
{
	struct reading reading = { heap, library->elf };
	struct elf_symbols symbols;

	/* Version 10 does not export these three. */
	*heap = (struct v8_heap){
		.pid = library->pid, .literals_index = 2, .shared_index = 6, .inlinings_index = 7
	};
	elf_symbols_visit_exports(library->elf, take_symbol, &reading);
	if (!heap->shared_name || !heap->shared_script || !heap->code_type)
		return "it exports no constants for debuggers";
	if (heap->major < OLDEST_MAJOR || heap->major > NEWEST_MAJOR)
		return "vmbpf knows Node.js 18 to 24";
	if (!heap->bytecode_sizes && elf_symbols_find(&symbols, library->elf, ".symtab"))
		elf_symbols_visit(&symbols, take_local_symbol, &reading);
	return heap->small_integer_shift == UNCOMPRESSED_SHIFT ? NULL
							       : "its pointers are compressed";
}

void v8_heap_deinit(struct v8_heap *heap)
{
	free(heap->bytecode_sizes);
}

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
	return v8_is_object(object) ? target_word(heap->pid, (object & ~TAG_BITS) + offset) : 0;
}

uint64_t v8_item(const struct v8_heap *heap, uint64_t array, int64_t index)
{
	return index >= 0 && index < v8_integer(v8_field(heap, array, ARRAY_LENGTH))
		       ? v8_field(heap, array, ARRAY_ITEMS + index * V8_WORD)
		       : 0;
}

/* The collector leaves a moved object as it was, but for its new address in place of its map. */
static bool is_new_address(uint64_t first_word)
{
	return first_word && first_word % V8_WORD == 0;
}

uint64_t v8_current(const struct v8_heap *heap, uint64_t object)
{
	uint64_t word = v8_field(heap, object, 0);

	return is_new_address(word) ? word + 1 : object;
}

static uint64_t map_of(const struct v8_heap *heap, uint64_t object)
{
	uint64_t word = v8_field(heap, object, 0);

	return is_new_address(word) ? v8_field(heap, word + 1, 0) : word;
}

int32_t v8_type(const struct v8_heap *heap, uint64_t object)
{
	uint64_t map = map_of(heap, object);
	uint64_t map_of_maps = map_of(heap, map);

	if (!v8_is_object(map_of_maps) || v8_field(heap, map_of_maps, 0) != map_of_maps)
		return -1;
	return (uint16_t)v8_field(heap, map, heap->map_type);
}

bool v8_is_string(const struct v8_heap *heap, uint64_t object)
{
	int32_t type = v8_type(heap, object);

	return type >= 0 && type < heap->first_other_type;
}

uint8_t *v8_bytes(const struct v8_heap *heap, uint64_t array, size_t *size)
{
	int32_t type = v8_type(heap, array);

	if (type <= 0 || (type != heap->bytes_type && type != heap->trusted_bytes_type))
		return NULL;
	*size = (uint32_t)v8_integer(v8_field(heap, array, ARRAY_LENGTH));
	return target_copy(heap->pid, (array & ~TAG_BITS) + ARRAY_ITEMS, *size, MAX_BYTES);
}

struct string_part {
	uint64_t string;
	size_t skipped, length;
};

static bool append_units(const struct v8_heap *heap, uint64_t address, size_t width,
			 struct string_part part, v8_text *text)
{
	AUTO_FREE uint8_t *bytes = target_copy(heap->pid, address + part.skipped * width,
					       part.length * width, SIZE_MAX);

	for (size_t i = 0; bytes && i < part.length; i++)
		ARRAY_PUSH(text, bytes[i * width] | (width > 1 ? bytes[i * width + 1] << 8 : 0));
	return bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion): @parts_left bounds it */
static bool append_part(const struct v8_heap *heap, struct string_part part, int *parts_left,
			v8_text *text)
{
	int32_t type = v8_type(heap, part.string);
	uint64_t first = v8_field(heap, part.string, STRING_FIRST);
	uint64_t second = v8_field(heap, part.string, STRING_SECOND);
	size_t width = type & STRING_IS_NARROW ? 1 : 2;
	size_t split = (uint32_t)v8_field(heap, first, STRING_LENGTH);
	size_t in_first = MIN(part.length, saturating_subtract(split, part.skipped));

	if (!part.length || type < 0 || type >= heap->first_other_type || --*parts_left < 0)
		return !part.length;
	switch (type & STRING_SHAPE) {
	case SHAPE_FLAT:
		return append_units(heap, (part.string & ~TAG_BITS) + STRING_FIRST, width, part,
				    text);
	case SHAPE_EXTERNAL:
		return !(type & STRING_IS_UNCACHED) &&
		       append_units(heap, second, width, part, text);
	case SHAPE_JOINED:
		return append_part(heap, (struct string_part){ first, part.skipped, in_first },
				   parts_left, text) &&
		       append_part(heap,
				   (struct string_part){ second,
							 saturating_subtract(part.skipped, split),
							 part.length - in_first },
				   parts_left, text);
	default:
		part.skipped +=
			(type & STRING_SHAPE) == SHAPE_SLICE ? (uint32_t)v8_integer(second) : 0;
		part.string = first;
		return append_part(heap, part, parts_left, text);
	}
}

bool v8_read_string(const struct v8_heap *heap, uint64_t string, size_t limit, v8_text *text)
{
	size_t length = (uint32_t)v8_field(heap, string, STRING_LENGTH);
	int parts_left = MAX_STRING_PARTS;

	return v8_is_string(heap, string) &&
	       append_part(heap, (struct string_part){ string, 0, MIN(length, limit) }, &parts_left,
			   text);
}

char *v8_name(const struct v8_heap *heap, uint64_t string)
{
	v8_text text = { 0 };
	size_t size;
	bool found = v8_read_string(heap, string, PLACE_FILE_MAX, &text);

	ARRAY_PUSH(&text, 0);

	char *name = found ? (char *)u16_to_u8(text.items, text.count, NULL, &size) : NULL;

	ARRAY_FREE(&text);
	return name ?: xstrdup("");
}
