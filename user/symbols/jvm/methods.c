#include "symbols/jvm/methods.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/frames/target_memory.h"

#define NUMBER_MAX_BYTES 5
#define NUMBER_LOW_BYTES 192 /* any of which ends a number */
#define HAS_LINES 1
#define LINES_BYTES 4096
#define LONG_STEP 0xff
#define MAX_SYMBOL_BYTES 1024

uint32_t jvm_read_number(const struct jvm_tables *tables, struct cursor *cursor)
{
	uint32_t unused_bytes = tables->major >= 20;
	uint32_t sum = 0;

	for (unsigned i = 0; i < NUMBER_MAX_BYTES; i++) {
		uint32_t byte = cursor_byte(cursor);

		sum += (byte - unused_bytes) << 6 * i;
		if (byte < NUMBER_LOW_BYTES)
			break;
	}
	return sum;
}

static int32_t read_signed(const struct jvm_tables *tables, struct cursor *cursor)
{
	uint32_t number = jvm_read_number(tables, cursor);

	return (int32_t)(number >> 1 ^ -(number & 1));
}

/* Steps in the bytecode and in the line, mostly both in one byte, and in no particular order. */
static uint32_t line_in(const struct jvm_tables *tables, uint64_t table, int64_t index)
{
	uint8_t bytes[LINES_BYTES];
	size_t size = target_read(tables->pid, table, bytes, sizeof(bytes))
			      ? sizeof(bytes)
			      : LINES_BYTES - table % LINES_BYTES;
	struct cursor cursor = cursor_over(
		bytes,
		size == sizeof(bytes) || target_read(tables->pid, table, bytes, size) ? size : 0);
	int64_t start = 0, line = 0, best_start = -1, best_line = 0;

	for (uint8_t step; (step = cursor_byte(&cursor));) {
		start += step == LONG_STEP ? read_signed(tables, &cursor) : step >> 3;
		line += step == LONG_STEP ? read_signed(tables, &cursor) : step & 7;
		if (start <= index && start > best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return cursor.failed ? 0 : (uint16_t)best_line;
}

/* To be freed; NULL if there is none. */
static char *symbol_text(const struct jvm_tables *tables, uint64_t symbol)
{
	uint64_t length =
		target_number(tables->pid, symbol + tables->symbol_length, sizeof(uint16_t));

	return length ? target_copy(tables->pid, symbol + tables->symbol_text, length,
				    MAX_SYMBOL_BYTES)
		      : NULL;
}

/* The constant of @pool whose index is stored at @index_address. */
static char *constant_text(const struct jvm_tables *tables, uint64_t pool, uint64_t index_address)
{
	uint64_t index = target_number(tables->pid, index_address, sizeof(uint16_t));

	return index ? symbol_text(tables,
				   target_word(tables->pid,
					       pool + tables->pool_size + index * sizeof(uint64_t)))
		     : NULL;
}

uint64_t jvm_method_code(const struct jvm_tables *tables, uint64_t method)
{
	return target_word(tables->pid, method + tables->method_body) + tables->body_size;
}

bool jvm_add_method(const struct jvm_tables *tables, uint64_t method, int64_t index,
		    struct code_description *code)
{
	uint32_t pid = tables->pid;
	uint64_t body = target_word(pid, method + tables->method_body);
	uint64_t pool = target_word(pid, body + tables->body_pool);
	uint64_t holder = target_word(pid, pool + tables->pool_class);

	/* A class and its pool point at each other, which other data would not. */
	if (!pool || target_word(pid, holder + tables->class_pool) != pool)
		return false;

	AUTO_FREE char *class = symbol_text(tables, target_word(pid, holder + tables->class_name));
	AUTO_FREE char *name = constant_text(tables, pool, body + tables->body_name);
	AUTO_FREE char *file = constant_text(tables, pool, pool + tables->pool_file);
	int64_t code_size =
		(int64_t)target_number(pid, body + tables->body_code_size, sizeof(uint16_t));
	bool has_line = index >= 0 && index < code_size &&
			target_number(pid, body + tables->body_flags, 1) & HAS_LINES;

	if (!class || !name)
		return false;
	for (char *slash = class; (slash = strchr(slash, '/'));)
		*slash = '.';

	AUTO_FREE char *function = xasprintf("%s.%s", class, name);

	code_add_script_frame(
		code, function,
		(struct frame_place){
			file ?: "",
			has_line ? line_in(tables, body + tables->body_size + code_size, index) : 0,
			LANGUAGE_JAVA });
	return true;
}
