/*
 * Reads text line by line as people really save it: in UTF-8, or in UTF-16 with its byte-order
 * mark; with lines that end in LF, CRLF or CR; with a terminal's colour codes and a quotation's >
 * marks.
 */
#pragma once

#include "base/input.h"

/* A longer line is cut, and marked. */
#define LINE_MAX_BYTES (32 * KIB)

enum text_encoding {
	ENCODING_BYTES,
	ENCODING_UTF16_LITTLE,
	ENCODING_UTF16_BIG,
};

struct lines {
	char text[3 * LINE_MAX_BYTES + 8]; /* without its ending */
	uint64_t number;                   /* from 1 */
	bool garbled;                      /* it was too long, or held a zero byte */
	bool in_pieces; /* the caller may set this, to get a line that is too long as several */
	bool continues; /* this is such a piece, and not the last */

	struct input *input; /* NULL in a preview */
	struct cursor bytes;
	size_t held; /* how many bytes the cursor began with */
	enum text_encoding encoding;
	bool cr_ends_lines;
};

/* Consumes the input as it goes. */
void lines_init(struct lines *lines, struct input *input);
/* Gives only the lines in the input's first @size bytes, and consumes nothing. */
void lines_init_preview(struct lines *lines, struct input *input, size_t size);

/* Moves to the next line; false at the end. */
bool lines_next(struct lines *lines);
