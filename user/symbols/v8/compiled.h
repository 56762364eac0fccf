/* JavaScript that V8 has compiled to machine code, by any of its compilers. */
#pragma once

#include "symbols/v8/functions.h"

struct v8_code {
	uint64_t object;
	uint64_t start;     /* of its instructions */
	uint64_t bytecodes; /* that baseline code was made from, or else 0 */
	uint64_t inlinings; /* the deoptimisation data of optimised code, or else 0 */
	uint64_t table;     /* from offsets to those bytecodes, or to positions */
};

/* The compiled function that holds @address, which lies in a mapping from @lowest on. */
bool v8_find_code(const struct v8_heap *heap, uint64_t address, uint64_t lowest,
		  struct v8_code *code);
/* Those two are also to be had from a Code object. False if it is none. */
bool v8_read_code(const struct v8_heap *heap, uint64_t object, struct v8_code *code);

/* The offset of the bytecode that baseline @code is at, or -1. */
int64_t v8_bytecode_offset(const struct v8_heap *heap, const struct v8_code *code,
			   uint64_t address);
/* The shared information of the function that optimised @code was made for. */
uint64_t v8_own_function(const struct v8_heap *heap, const struct v8_code *code);
/* The function of optimised @code, and those that are inlined at @address. */
bool v8_add_optimised(const struct v8_heap *heap, struct v8_scripts *scripts,
		      const struct v8_code *code, uint64_t address,
		      struct code_description *description);
