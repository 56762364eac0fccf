/* Reads a table's row by key, for the code that gives some tables a meaning of their own. */
#pragma once

#include <string.h>

#include "base/table.h"

struct row {
	const struct table *table;
	size_t index;
};

/* @source may be NULL. */
#define TABLE_FOR_EACH_ROW(each, source)                                                           \
	for (struct row(each) = { source, 0 };                                                     \
	     (each).table && (each).index < table_row_count((each).table); (each).index++)

/* The table must have the key, so that a renamed column cannot pass for an unknown figure. */
static inline struct cell row_cell(struct row row, const char *key)
{
	return table_row(row.table, row.index)[table_column(row.table->schema, key)];
}

static inline bool row_has(struct row row, const char *key)
{
	return table_cell(row.table, row.index, key);
}

static inline bool row_knows(struct row row, const char *key)
{
	return row_cell(row, key).kind != CELL_NULL;
}

/* 0 unless the cell is a number above that; a fraction is rounded. */
static inline uint64_t row_number(struct row row, const char *key)
{
	struct cell cell = row_cell(row, key);

	if (cell.kind == CELL_REAL && cell.real_value > 0)
		return cell.real_value < 0x1p63 ? (uint64_t)(cell.real_value + 0.5) : INT64_MAX;
	if (cell.kind == CELL_SIGNED)
		return MAX(cell.signed_value, 0);
	return cell.kind == CELL_UNSIGNED ? cell.unsigned_value : 0;
}

/* For code that takes tables of several kinds. */
static inline uint64_t row_number_if_any(struct row row, const char *key)
{
	return row_has(row, key) ? row_number(row, key) : 0;
}

/* "" unless the cell is text. */
static inline const char *row_text(struct row row, const char *key)
{
	struct cell cell = row_cell(row, key);

	return cell.kind == CELL_TEXT ? cell.text : "";
}

static inline bool row_says(struct row row, const char *key, const char *text)
{
	return strcmp(row_text(row, key), text) == 0;
}
