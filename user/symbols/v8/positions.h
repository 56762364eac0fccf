/* V8's tables from an instruction to a position in a script. */
#pragma once

#include "base/cursor.h"

struct v8_position {
	int32_t character; /* -1 if it is unknown */
	int32_t inlining;  /* the number of the inlined call that it is in, or -1 */
};

struct v8_position v8_position_unpack(uint64_t packed);
/* Of the last entry at or before @offset. */
struct v8_position v8_position_at(struct cursor table, int64_t offset);

/*
 * The offset of the bytecode that baseline code is at, or -1. Its @table has only the length of the
 * machine code for each, so the @sizes of the bytecodes, @count for each width, are needed too.
 */
int64_t v8_baseline_offset(struct cursor table, struct cursor bytecodes, const uint8_t *sizes,
			   size_t count, uint64_t code_offset);
