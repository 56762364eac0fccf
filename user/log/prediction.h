/* What the records of a chunk let one predict about the next. */
#pragma once

#include "event/event.h"

/* Threads take turns, so each is predicted from its own past. Those in one lane share a past. */
#define RECORD_LANES 16
#define RECORD_MAX_FIELDS 16
#define RECORD_VMA_POSITIONS 4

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
