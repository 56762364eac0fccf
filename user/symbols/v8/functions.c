#include "symbols/v8/functions.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/search.h"
#include "symbols/v8/positions.h"

#define MAX_SCRIPT_UNITS (8 * MIB)
#define MAX_LINES_KEPT (256 * KIB)
#define SCRIPT_FIRST_LINE 24
#define SCRIPT_ID 64
#define DEBUG_INFO_SCRIPT 24
/* A scope has three numbers and perhaps a few more, two words for each local, and then its names.
 */
#define SCOPE_LOCALS 2
#define SCOPE_VARYING 3
#define SCOPE_MOST_NUMBERS 4
#define SCOPE_MOST_LISTED_LOCALS 75
#define SCOPE_NAME_SLOTS 4

struct line_end {
	uint64_t position;
};

typedef ARRAY(struct line_end) line_ends;

static void free_line_ends(void *ends)
{
	ARRAY_FREE((line_ends *)ends);
	free(ends);
}

void v8_scripts_clear(struct v8_scripts *scripts)
{
	id_map_clear(&scripts->line_ends, free_line_ends);
	scripts->lines = 0;
}

/* V8 works these out only for a stack trace of its own. NULL if the source cannot be read. */
static const line_ends *line_ends_of(const struct v8_heap *heap, struct v8_scripts *scripts,
				     uint64_t script)
{
	uint64_t key = v8_field(heap, script, SCRIPT_ID);
	line_ends *ends = id_map_get(&scripts->line_ends, key);
	v8_text source = { 0 };

	if (!ends && v8_read_string(heap, v8_field(heap, script, heap->script_source),
				    MAX_SCRIPT_UNITS, &source)) {
		if (scripts->lines > MAX_LINES_KEPT)
			v8_scripts_clear(scripts);
		id_map_put(&scripts->line_ends, key, ends = NEW(line_ends));
		for (size_t i = 0; i < source.count; i++)
			if (source.items[i] == '\n')
				ARRAY_PUSH(ends, (struct line_end){ i + 1 });
		scripts->lines += ends->count + 1;
	}
	ARRAY_FREE(&source);
	return ends;
}

static uint64_t scope_slot(const struct v8_heap *heap, uint64_t scope, int64_t index)
{
	return v8_field(heap, scope, (index + 1) * V8_WORD);
}

/* Its own name comes first, and then the one that V8 has inferred from an assignment. */
static char *name_in_scope(const struct v8_heap *heap, uint64_t scope)
{
	int64_t locals = v8_integer(scope_slot(heap, scope, SCOPE_LOCALS));
	int64_t slot = SCOPE_VARYING;

	while (slot < SCOPE_VARYING + SCOPE_MOST_NUMBERS &&
	       !v8_is_object(scope_slot(heap, scope, slot)))
		slot++;
	slot += locals + (locals < SCOPE_MOST_LISTED_LOCALS ? locals : 1);
	for (int64_t end = slot + SCOPE_NAME_SLOTS; slot < end; slot++) {
		uint64_t value = scope_slot(heap, scope, slot);

		if (v8_is_object(value) && !v8_is_string(heap, value))
			break;

		char *name = v8_name(heap, value);

		if (*name)
			return name;
		free(name);
	}
	return xstrdup("");
}

int32_t v8_character_at(const struct v8_heap *heap, uint64_t bytecodes, int64_t offset)
{
	int64_t field = (heap->bytecode_wrapper ? 3 : 4) * (int64_t)V8_WORD;
	size_t size = 0;
	AUTO_FREE uint8_t *table = v8_bytes(heap, v8_field(heap, bytecodes, field), &size);

	return table && offset >= 0 ? v8_position_at(cursor_over(table, size), offset).character
				    : -1;
}

bool v8_add_function(const struct v8_heap *heap, struct v8_scripts *scripts, uint64_t shared,
		     int32_t position, struct code_description *code)
{
	if (v8_type(heap, shared) != heap->shared_type)
		return false;

	uint64_t named_by = v8_field(heap, shared, heap->shared_name);
	uint64_t script = v8_field(heap, shared, heap->shared_script);

	if (v8_type(heap, script) != heap->script_type) /* a debugger has put its own in between */
		script = v8_field(heap, script, DEBUG_INFO_SCRIPT);
	if (v8_type(heap, script) != heap->script_type)
		return false;

	AUTO_FREE char *name = v8_type(heap, named_by) == heap->scope_type
				       ? name_in_scope(heap, named_by)
				       : v8_name(heap, named_by);
	AUTO_FREE char *file = v8_name(heap, v8_field(heap, script, heap->script_name));
	const line_ends *ends = position >= 0 ? line_ends_of(heap, scripts, script) : NULL;
	uint32_t line = ends ? 1 + ARRAY_COUNT_UP_TO(ends, position, position) +
					v8_integer(v8_field(heap, script, SCRIPT_FIRST_LINE))
			     : 0;

	code_add_script_frame(code, *name ? name : "<anonymous>",
			      (struct frame_place){ file, line, LANGUAGE_JAVASCRIPT });
	return true;
}
