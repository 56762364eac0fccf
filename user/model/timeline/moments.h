/*
 * A bounded series of checkpoints, evenly spread, that also has the tops of spikes and always the
 * peak. The spacing doubles whenever there would be too many.
 */
#pragma once

#include "model/timeline/checkpoint.h"
#include "model/timeline/picture.h"

#define MOMENTS_MAX 48

struct kept_moment {
	uint64_t time_ns, rss_bytes;
	struct checkpoint checkpoint;
	picture_list pictures;
};

struct moments {
	uint64_t start_ns, spacing_ns, next_ns;
	uint64_t highest_bytes; /* of those that are kept */
	ARRAY(struct kept_moment) kept;
};

/* Starts afresh on a zeroed or used series. */
void moments_restart(struct moments *moments, uint64_t time_ns);
void moments_deinit(struct moments *moments);
/* Before each event. */
void moments_advance(struct moments *moments, const struct books *books, const struct event *event);
