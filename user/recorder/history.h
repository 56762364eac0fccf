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

/* A zeroed history is empty. */
struct history {
	ARRAY(struct kept_segment) segments;
	uint64_t bytes;
};

/* Takes over the segment's bytes. */
void history_add(struct history *history, const struct kept_segment *segment);
/* Keeps the newest segment, and those that reach back to @since_ns as far as they fit in @bytes. */
void history_trim(struct history *history, uint64_t since_ns, uint64_t bytes);
/* The state of the oldest segment, the activity of all, and the end of the newest. */
void history_write(const struct history *history, FILE *out);
void history_clear(struct history *history);
