/* An event's encoding in a chunk. docs/reference/log-format.md specifies it. */
#pragma once

#include "event/event.h"
#include "log/texts.h"

/* Threads take turns, so each is predicted from its own past. Those in one lane share a past. */
#define RECORD_LANES 16
#define RECORD_MAX_FIELDS 16
#define RECORD_VMA_POSITIONS 4

/* The most that one record adds to a chunk. A varint and its flag take under 11 bytes. */
#define RECORD_MAX_BYTES (11 * (VMAS_EVENT_MAX + 4) * 8)
#define RECORD_MAX_TEXTS STACK_MAX_DEPTH

struct record_lane {
	uint64_t pid, cpu;
	uint64_t landmark_start, landmark_end; /* the range of the latest mapping call or fault */
	uint64_t previous[EVENT_TYPES][RECORD_MAX_FIELDS];
};

/* All that a chunk's records so far let one predict. Each chunk starts afresh. */
struct record_history {
	uint64_t time_ns, tid;
	uint64_t weight;
	struct record_lane lanes[RECORD_LANES];
	uint64_t previous_vmas[RECORD_VMA_POSITIONS][RECORD_MAX_FIELDS];
};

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
};

/* @event keeps to the rules. */
void record_encode(struct record_encoder *encoder, const struct event *event);

/*
 * False if the record is malformed, after which the rest of the chunk means nothing. Otherwise
 * @event is safe to look at, but may break the rules or have the type EVENT_TYPES, for unknown.
 */
bool record_decode(struct record_decoder *decoder, struct event *event);
