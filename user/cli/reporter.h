/*
 * Turns events into a report. A live run and a replay both go through it, and it knows no clock but
 * the events' own, which is why they print the same bytes.
 */
#pragma once

#include "cli/options.h"

struct reporter_setup {
	const struct options *options;
	FILE *out; /* NULL to keep the model and print nothing */
	/* Separated by spaces; they apply without --view. NULL for those of a trace. */
	const char *default_views;
};

struct reporter;

struct reporter *reporter_create(const struct reporter_setup *setup);
void reporter_destroy(struct reporter *reporter);

const struct model *reporter_model(const struct reporter *reporter);

/* Applies the event and prints what is due. Returns false once the output has failed. */
bool reporter_accept(struct reporter *reporter, const struct event *event);

/* Until reporter_start_counting(), follows the state but prints no activity. */
void reporter_hold(struct reporter *reporter);
void reporter_start_counting(struct reporter *reporter, uint64_t time_ns);

/* Prints the final views. Returns 0, or the errno of the first write that failed. */
int reporter_finish(struct reporter *reporter, uint64_t time_ns);
