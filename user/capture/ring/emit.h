/* What all parts of a capture have to say: events, the time, and doubts about the mirror. */
#pragma once

#include "event/event.h"

struct capture;

/* What may be wrong with the mirror; a set of these is a bit mask. */
enum doubt {
	DOUBT_LOST_VMAS = 1 << 0,
	DOUBT_VMAS =
		1 << 1, /* nothing was lost, but a read-back left out a range that was changing */
	DOUBT_PAGES = 1 << 2,
	DOUBT_THREADS = 1 << 3,
};

/* Sends an event of the caller's own, stamped with the time of the latest drain. */
void capture_emit(struct capture *capture, struct event *event);
/* Nanoseconds since the start. */
uint64_t capture_clock(const struct capture *capture);

/* What has given cause for doubt since the last call. */
uint32_t capture_take_doubts(struct capture *capture);
