/* Lays out the whole screen of top, for the size that the terminal has now. */
#pragma once

#include "top/browser.h"

/* What the first line says. */
struct status {
	const char *activity; /* such as "live" or "paused" */
	bool in_file;
	uint64_t time_ns, end_ns; /* a live trace has no end */
};

void draw_all(struct browser *browser, const struct still *still, const struct status *status);
/* Leaves the other lines as they are. */
void draw_status(const struct status *status);
