/* A file or pipe that can be looked into before it is consumed, and read a second time. */
#pragma once

#include <sys/types.h>

#include "base/cursor.h"
#include "base/error.h"

struct input {
	const char *name; /* for messages */
	int descriptor;
	int read_error; /* the errno that ended the input early, or 0 */
	uint64_t consumed;
	uint64_t size; /* when it was opened; 0 for a pipe */

	uint8_t *buffer;
	size_t start, end, capacity;
	bool ended;
	off_t origin; /* where the content starts in the file; -1 in a pipe */
	int copy;     /* a temporary file that receives what a pipe gives, or -1 */
};

/*
 * "-" is standard input. @path must outlive the input. Only one opened as @rereadable can be
 * rewound; that costs a temporary file if it is a pipe.
 */
int input_open(struct input *input, const char *path, bool rereadable, struct error *error);
void input_close(struct input *input);

/*
 * The unconsumed bytes at hand: at least @size, unless the input ends first. It waits for no more
 * than that. They stay valid until the next peek.
 */
struct cursor input_peek(struct input *input, size_t size);
/* At most what the last peek gave. */
void input_consume(struct input *input, size_t size);

/* After this, a pipe gives only what it gave before. */
void input_rewind(struct input *input);
