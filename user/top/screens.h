/* The screens of top: which table each shows, and which of its columns. */
#pragma once

#include "top/memory_tables.h"

struct field {
	const char *key, *heading;
	int width; /* 0 for the last, which takes the room that is left */
};

struct screen_kind {
	const char *title;
	const char *short_title; /* if the list of screens needs one to fit in 80 columns */
	const char *table;
	table_maker *make; /* NULL for the summary, which is made at the end of each interval */
	/* Those near the end, but for the very last, are left out where they do not fit. */
	const struct field *fields;
	int sort;                             /* the field that it is sorted by at first */
	const struct screen_kind *of_process; /* stands in for it when a process is in focus */
	const struct screen_kind *opens;      /* what Enter leads to */
};

#define NUMBERED_SCREENS 9
/* The first is where top starts. */
extern const struct screen_kind *const numbered_screens[NUMBERED_SCREENS];

/* Adds the tables of all screens that could be asked for later and would have changed by then. */
void screens_make_all(const struct view_context *context, struct report *report);
