/* Fits a table's columns into the width of the screen. */
#pragma once

#include "base/table.h"

#define LAYOUT_MAX_COLUMNS 48

struct placed_column {
	const struct column *column;
	size_t index; /* in the schema, or LAYOUT_STAMP */
	size_t start, width;
};

/* The index of the column that a layout adds for the time of a recurring report. */
#define LAYOUT_STAMP SIZE_MAX

/* A column that starts no further right than the one before it begins another line. */
struct layout {
	const struct table_schema *schema;
	size_t count;
	struct placed_column columns[LAYOUT_MAX_COLUMNS];
};

/* The rows to be printed. */
struct excerpt {
	const struct table *table;
	size_t rows;
	int time_decimals;
	const char *stamp; /* a time to put before each row, or NULL */
	bool continuing;   /* more rows will follow, so leave room for larger numbers */
};

/* Keeps the widths of @previous, which may be NULL, where it can: rows then line up with it. */
void layout_fit(struct layout *layout, const struct excerpt *excerpt,
		const struct layout *previous);
bool layout_equal(const struct layout *a, const struct layout *b);

static inline bool column_is_text(const struct column *column)
{
	return column->type == COLUMN_TEXT || column->type == COLUMN_PATH;
}
