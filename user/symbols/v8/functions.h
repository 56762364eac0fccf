/* The name, script and line of a JavaScript function, from what V8 calls its shared information. */
#pragma once

#include "base/id_map.h"
#include "symbols/v8/heap.h"

/* Where the lines of scripts end. A zeroed one is empty. */
struct v8_scripts {
	struct id_map line_ends;
	size_t lines;
};

void v8_scripts_clear(struct v8_scripts *scripts);

/* The position in its script of the bytecode at @offset, or -1. */
int32_t v8_character_at(const struct v8_heap *heap, uint64_t bytecodes, int64_t offset);

/* For the character at @position in its script, or for none if that is negative. */
bool v8_add_function(const struct v8_heap *heap, struct v8_scripts *scripts, uint64_t shared,
		     int32_t position, struct code_description *code);
