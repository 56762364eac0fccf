/*
 * A progress bar on standard error. It appears only on a terminal whose foreground is ours, and
 * only once the work has taken a second, so quick runs and scripts never see it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one never draws. */
struct progress {
	bool enabled, visible;
	uint64_t next_draw_ns;
};

void progress_begin(struct progress *progress);
/* Costs one reading of a coarse clock, unless a redraw is due. @total must not be 0. */
void progress_update(struct progress *progress, const char *label, uint64_t done, uint64_t total);
/* Call this before anything else is written to the terminal. A later update draws the bar again. */
void progress_erase(struct progress *progress);
