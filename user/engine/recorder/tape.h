/* The flight recorder's memory: the latest segments, which can be joined into one log. */
#pragma once

#include "base/array.h"
#include "log/writer.h"

struct kept_segment {
	char *bytes; /* a whole log */
	size_t size;
	uint64_t start_ns;
	struct log_position head, tail; /* the activity lies between these */
};

/* A zeroed tape is empty. */
struct tape {
	ARRAY(struct kept_segment) segments;
	uint64_t bytes;
};

/* Takes over the segment's bytes. */
void tape_add(struct tape *tape, const struct kept_segment *segment);
/* Keeps the newest segment, and those that reach back to @since_ns as far as they fit in @bytes. */
void tape_trim(struct tape *tape, uint64_t since_ns, uint64_t bytes);
/* The state of the oldest segment, the activity of all, and the end of the newest. */
void tape_write(const struct tape *tape, FILE *out);
void tape_clear(struct tape *tape);
