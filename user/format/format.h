/* A format prints any table, and knows nothing of where tables come from. */
#pragma once

#include <stdio.h>

#include "base/table.h"

struct print_options {
	FILE *out;
	size_t top; /* rows per table; 0 for the format's default, or TABLE_ALL_ROWS */
	bool colour;
};

/* When a report was made, and what for. */
struct occasion {
	uint64_t time_ns;
	uint64_t interval_ns; /* not 0 for a report that recurs */
	bool final;           /* the tables answer --view, not --live */
	bool batch;           /* the rows continue those of earlier reports, and none may be cut */
};

struct format {
	const char *name;
	size_t state_size; /* print gets this much memory, zeroed at first, to keep between calls */
	/* The caller flushes the stream and checks it for errors. */
	void (*print)(void *state, const struct print_options *options, const struct report *report,
		      const struct occasion *occasion);
};

/* The default comes first, and NULL last. */
extern const struct format *const formats[];
extern const struct format text_format, json_format;

/* How many of a table's rows to print, where the format's own limit is @usual. */
size_t format_rows_shown(const struct table *table, const struct print_options *options,
			 const struct occasion *occasion, size_t usual);
