/* An event's encoding in a chunk. docs/reference/log-format.md specifies it. */
#pragma once

#include "log/prediction.h"
#include "log/texts.h"

/* The most that one record adds to a chunk. A varint and its flag take under 11 bytes. */
#define RECORD_MAX_BYTES (11 * (VMAS_EVENT_MAX + 4) * 8)
#define RECORD_MAX_TEXTS (2 * STACK_MAX_DEPTH)

struct record_encoder {
	struct record_history history;
	struct texts *texts;
	uint8_t *records, *timings; /* where the next bytes go */
};

struct record_decoder {
	struct record_history history;
	struct texts *texts;
	struct cursor records, timings;
	struct event blank; /* all zero: copying it is faster than the "rep stos" of a memset */
	/* What the latest event points to. */
	struct vma_info vmas[VMAS_EVENT_MAX];
	const char *frames[STACK_MAX_DEPTH];
	struct frame_place places[STACK_MAX_DEPTH];
};

/* @event keeps to the rules. */
void record_encode(struct record_encoder *encoder, const struct event *event);

/*
 * False if the record is malformed, after which the rest of the chunk means nothing. Otherwise
 * @event is safe to look at, but may break the rules or have the type EVENT_TYPES, for unknown.
 */
bool record_decode(struct record_decoder *decoder, struct event *event);
