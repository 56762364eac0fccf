/* A log of a stretch of a trace. It starts with the full state, so that it replays alone. */
#pragma once

#include "log/writer.h"
#include "model/model.h"

struct segment {
	const struct model *model;
	struct log_writer *writer;
	uint64_t start_ns, time_ns;
	bool ready;
	bool has_snapshot;        /* which ends a trace, and means nothing in parts */
	struct log_position head; /* where the state ends, once it is ready */
	uint64_t stacks_defined[(STACK_MAX_ID + 1) / 64];
};

/* Writes the state of @model, unless that has had no event yet and the trace's own will follow. */
void segment_begin(struct segment *segment, const struct model *model, uint64_t time_ns, FILE *out);
/* Call it before the model sees @event. */
void segment_add(struct segment *segment, const struct event *event);

/*
 * Whether it should end before @next, to stay within @bytes. To be worth its cost, a segment
 * always grows to twice the size of its state.
 */
bool segment_is_full(struct segment *segment, uint64_t bytes, const struct event *next);

/* Adds an end event in a chunk of its own, and returns the position before that. */
struct log_position segment_end(struct segment *segment, enum end_reason reason);
/* Fails as log_writer_check_complete() does. */
int segment_clear(struct segment *segment, struct error *error);
