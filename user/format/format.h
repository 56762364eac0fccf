/* A format prints any table, and knows nothing of where tables come from. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/table.h"

struct print_options {
	FILE *out;
	size_t top; /* rows per table; 0 for the format's default, or TABLE_ALL_ROWS */
	bool colour;
	const char *table;           /* the one for CSV; NULL for the first */
	bool recurs;                 /* that table comes each interval */
	const struct weight *weight; /* for a profile; NULL for its default */
	const char *trace;           /* for metrics: tells them from another trace's; or NULL */
};

/* When a report was made, and what for. */
struct occasion {
	uint64_t time_ns;
	uint64_t interval_ns; /* not 0 for a report that recurs */
	bool final;           /* the tables answer --view, not --live */
	bool batch;           /* the rows continue those of earlier reports, and none may be cut */
};

/* What a format's documents hold. */
enum format_content {
	CONTENT_TABLES,
	CONTENT_ONE_TABLE,
	CONTENT_PAGE,   /* tables, of which its reader chooses later */
	CONTENT_STACKS, /* with their weights */
	CONTENT_TIMES,  /* the course of a trace */
};

struct format {
	const char *name;
	enum format_content content;
	enum audience audience;
	bool holds_all_weights; /* and names the files of their frames */
	size_t state_size; /* print gets this much memory, zeroed at first, to keep between calls */
	/*
	 * The views that stand in for --view on a trace, ending with NULL; or NULL for those of
	 * text. A file that is not a trace brings its own.
	 */
	const char *const *default_views;
	bool each_interval;      /* it takes the --live views too, and not only the final ones */
	bool binary;             /* it is refused on a terminal */
	bool omits_health;       /* so a loss must be told on standard error */
	const char *unavailable; /* what this build lacks for it, and the fix; or NULL */
	/*
	 * Gets the meta table first, then the intervals and the batches of streaming views, and the
	 * final views last. A report lasts only for the call. The caller flushes the stream and
	 * checks it for errors.
	 */
	void (*print)(void *state, const struct print_options *options, const struct report *report,
		      const struct occasion *occasion);
	/*
	 * Ends the document after the last report. Fails if the tables were of no use. May be NULL.
	 */
	int (*finish)(void *state, const struct print_options *options, struct error *error);
	/* Frees what the state holds, whether or not finish was called. May be NULL. */
	void (*clear)(void *state);
};

extern const struct format text_format, json_format, csv_format, html_format;

/* How many of a table's rows to print, where the format's own limit is @usual. */
size_t format_rows_shown(const struct table *table, const struct print_options *options,
			 const struct occasion *occasion, size_t usual);
/* NULL stands for any key: a table without one is only for people. */
bool format_has_key(const struct table_schema *schema, const char *key);
