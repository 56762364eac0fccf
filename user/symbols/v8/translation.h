/* A translation is V8's recipe for the interpreter's frames at one exit from optimised code. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct v8_resumed_frame {
	int32_t offset;            /* of the bytecode */
	int32_t shared, bytecodes; /* indexes into the code's two arrays of literals */
};

/*
 * Reads the one at @start, in the format of version 13. Returns how many frames it has, outermost
 * first, or 0 if it makes no sense or has more than @most.
 */
size_t v8_translate(const uint8_t *bytes, size_t size, size_t start,
		    struct v8_resumed_frame *frames, size_t most);
