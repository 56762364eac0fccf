#include "symbols/jvm/code_cache.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/frames/target_memory.h"
#include "symbols/jvm/methods.h"

#define WORD ((int32_t)sizeof(uint64_t))
#define MAX_HEAPS 8
#define MAX_HOPS 4096
#define FREE_SEGMENT 0xff
#define MAX_POINTS_BYTES MIB
#define MAX_FRAME_WORDS 65536
#define SCOPE_BYTES 16
/* The interpreter moves the stack pointer, and keeps its caller's just below the frame pointer. */
#define CALLER_SP_SLOT (-WORD)

/* For each segment of a heap, a map has the distance back towards the start of its block. */
static uint64_t find_in_heap(const struct jvm_tables *tables, uint64_t heap, uint64_t address)
{
	uint32_t pid = tables->pid;
	uint64_t low = target_word(pid, heap + tables->heap_memory + tables->space_low);

	if (address < low ||
	    address >= target_word(pid, heap + tables->heap_memory + tables->space_high))
		return 0;

	uint64_t map = target_word(pid, heap + tables->heap_map + tables->space_low);
	unsigned shift = target_int(pid, heap + tables->heap_shift) & 31;
	uint64_t segment = (address - low) >> shift;

	for (int hops = 0; hops < MAX_HOPS; hops++) {
		uint64_t back = target_number(pid, map + segment, 1);

		if (!back)
			return low + (segment << shift) + tables->block_size;
		if (back == FREE_SEGMENT || back > segment)
			break;
		segment -= back;
	}
	return 0;
}

static uint64_t find_blob(const struct jvm_tables *tables, uint64_t address)
{
	uint64_t heaps = target_word(tables->pid, tables->heaps);
	uint64_t items = target_word(tables->pid, heaps + tables->array_items);
	int32_t count = target_int(tables->pid, heaps + tables->array_length);
	uint64_t blob = 0;

	for (int64_t i = 0; i < MIN(count, MAX_HEAPS) && !blob; i++)
		blob = find_in_heap(tables, target_word(tables->pid, items + i * WORD), address);
	return blob;
}

/* Where a compiled method keeps what it records for debuggers. */
struct records {
	uint64_t points, points_end, scopes, metadata;
};

/* Version 23 moved most of it out of the code cache, and 25 the rest. */
static struct records records_of(const struct jvm_tables *tables, uint64_t blob)
{
	uint32_t pid = tables->pid;
	int32_t points = target_int(pid, blob + tables->compiled_points_offset);

	if (!tables->compiled_immutable)
		return (struct records){
			blob + points, blob + target_int(pid, blob + tables->compiled_points_end),
			target_word(pid, blob + tables->compiled_scopes),
			blob + target_int(pid, blob + tables->compiled_metadata_offset)
		};

	uint64_t data = target_word(pid, blob + tables->compiled_immutable);
	uint64_t scopes = data + target_int(pid, blob + tables->compiled_scopes_offset);
	uint64_t metadata =
		tables->blob_mutable
			? target_word(pid, blob + tables->blob_mutable) +
				  target_int(pid, blob + tables->blob_relocation_size)
			: blob + target_int(pid, blob + tables->blob_data_offset) +
				  target_number(pid, blob + tables->compiled_metadata_offset,
						sizeof(uint16_t));

	return (struct records){ data + points, scopes, scopes, metadata };
}

/* Of the first recorded point at or after @offset: each stands for the code that leads up to it. */
static uint32_t find_scope(const struct jvm_tables *tables, const struct records *records,
			   int64_t offset)
{
	uint64_t size = records->points_end - records->points;
	AUTO_FREE uint8_t *points =
		target_copy(tables->pid, records->points, size, MAX_POINTS_BYTES);
	int32_t point, scope;

	if (MAX(tables->point_offset, tables->point_scope) >=
	    saturating_subtract(tables->point_size, sizeof(point) - 1))
		return 0;
	for (uint64_t at = 0; points && tables->point_size <= size - at; at += tables->point_size) {
		memcpy(&point, points + at + tables->point_offset, sizeof(point));
		memcpy(&scope, points + at + tables->point_scope, sizeof(scope));
		if (point >= offset && scope)
			return scope;
	}
	return 0;
}

/* A scope has that of its caller, the number of its method, and one more than its bytecode's index.
 */
static bool add_scopes(const struct jvm_tables *tables, uint64_t blob, int64_t offset,
		       struct code_description *code)
{
	struct records records = records_of(tables, blob);
	uint64_t own_method = target_word(tables->pid, blob + tables->compiled_method);
	uint64_t method = 0;

	for (uint32_t scope = find_scope(tables, &records, offset);
	     scope && code->frames.count < CODE_MAX_FRAMES;) {
		uint8_t bytes[SCOPE_BYTES];
		struct cursor cursor = cursor_over(bytes, sizeof(bytes));

		target_read(tables->pid, records.scopes + scope, bytes, sizeof(bytes));
		scope = jvm_read_number(tables, &cursor);
		method = target_word(
			tables->pid,
			records.metadata + ((uint64_t)jvm_read_number(tables, &cursor) - 1) * WORD);
		if (!jvm_add_method(
			    tables, method,
			    (int64_t)saturating_subtract(jvm_read_number(tables, &cursor), 1),
			    code))
			break;
	}
	if (method == own_method && code->frames.count)
		return true;
	code_clear(code);
	return jvm_add_method(tables, own_method, -1, code);
}

static struct frame_rule *interpreter_rule(void)
{
	struct frame_rule *rule = frame_rule_fixed(2 * WORD, WORD, 2 * WORD);

	rule = xreallocarray(rule, 1, frame_rule_bytes(rule) + sizeof(struct recipe));
	rule->cfa.base = ARCH_FRAME_POINTER;
	rule->recipes[rule->recipe_count++] =
		(struct recipe){ ARCH_STACK_POINTER, ARCH_FRAME_POINTER, true, CALLER_SP_SLOT };
	return rule;
}

/* Code faults before its frame is built only as it probes the stack, with nothing pushed yet. */
static struct frame_rule *rule_of(const struct jvm_tables *tables, uint64_t blob, int64_t offset,
				  bool ip_is_exact)
{
	int32_t words = target_int(tables->pid, blob + tables->blob_frame_words);
	int16_t complete = (int16_t)target_number(tables->pid, blob + tables->blob_frame_complete,
						  sizeof(complete));

	if (words > 0 && words <= MAX_FRAME_WORDS)
		return ip_is_exact && offset < complete
			       ? frame_rule_fixed(WORD, WORD, 0)
			       : frame_rule_fixed(words * WORD, WORD, 2 * WORD);

	struct frame_rule *rule = frame_rule_fixed(2 * WORD, WORD, 2 * WORD);

	rule->cfa.base = ARCH_FRAME_POINTER;
	return rule;
}

bool jvm_describe_code(const struct jvm_tables *tables, uint64_t ip, bool ip_is_exact,
		       struct code_description *code)
{
	uint64_t blob = find_blob(tables, ip);
	char name[16];

	if (!blob || !target_text(tables->pid, target_word(tables->pid, blob + tables->blob_name),
				  name, sizeof(name)))
		return false;
	if (strcmp(name, "Interpreter") == 0) {
		code_add_frame(code, xstrdup(JVM_INTERPRETER_FRAME), NO_PLACE);
		code->rule = interpreter_rule();
		return true;
	}

	int64_t offset =
		(int64_t)(ip - (tables->blob_code
					? target_word(tables->pid, blob + tables->blob_code)
					: blob + target_int(tables->pid,
							    blob + tables->blob_code_offset)));

	if (strstr(name, "nmethod") && !add_scopes(tables, blob, offset + ip_is_exact, code))
		return false;
	code->rule = rule_of(tables, blob, offset, ip_is_exact);
	return true;
}
