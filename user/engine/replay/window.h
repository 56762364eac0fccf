/* The part of a recording that --at, --from and --to select, followed as its events go by. */
#pragma once

#include "engine/common/options.h"

/* An edge lies after a number of events if it is a peak, and otherwise at a time. */
struct window_edge {
	struct moment moment;
	uint64_t time_ns; /* known once the recording has started, or the peak is reached */
	uint64_t events;  /* for a peak: UINT64_MAX until a first pass has found it */
};

struct window {
	struct window_edge from, to;
	uint64_t events;   /* that have been let in */
	uint64_t time_ns;  /* of the last of them; or of the end, once it is passed */
	uint64_t start_ns; /* of the first, which is not 0 in a continued log */
	bool open, closed; /* whether each edge has been passed */
	bool ready;        /* whether the state at attach is complete */
};

void window_init(struct window *window, const struct options *options);
bool window_has_peak(const struct window *window);
/* Takes the peaks from the model of a first pass, and goes back to the beginning. */
void window_place_peaks(struct window *window, const struct model *model);

/* Places the edges that are times. */
int window_place_times(struct window *window, const struct start_event *start, struct error *error);

/* Call this, then window_admits(), before each event: whether counting starts at from.time_ns. */
bool window_opens(struct window *window, const struct event *event);
/* False for the first event past the end. */
bool window_admits(struct window *window, const struct event *event);
