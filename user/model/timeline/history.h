/*
 * The course of a trace, for drawing: activity in equal periods, and pictures of the largest
 * address spaces. Both double their period whenever they would outgrow their bounds.
 */
#pragma once

#include "model/memory/books.h"
#include "model/timeline/picture.h"

#define HISTORY_PERIODS_MAX 1024
#define HISTORY_FRAMES_MAX 64

struct history_period {
	struct sizes max;
	/* These have been counted from the start to the end of the period. */
	uint64_t operations[OPERATIONS];
	struct fault_counts faults;
	struct io_totals io;
	uint64_t lost_events;
};

struct history_frame {
	uint64_t time_ns, rss_bytes;
	picture_list pictures;
};

struct history {
	uint64_t start_ns, period_ns;
	ARRAY(struct history_period) periods; /* those that have ended */
	struct sizes max;                     /* of the one under way */
	uint64_t frame_period_ns, next_frame_ns;
	ARRAY(struct history_frame) frames;
};

/* Starts afresh on a zeroed or used history. */
void history_restart(struct history *history, uint64_t time_ns);
void history_deinit(struct history *history);

/* Before each event: @books have stood as they are until @time_ns. */
void history_advance(struct history *history, const struct books *books, uint64_t time_ns);
/* The period under way, as if it ended now. */
struct history_period history_open_period(const struct history *history, const struct books *books);
