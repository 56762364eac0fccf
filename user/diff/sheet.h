/*
 * The inside of a diff. Programs get one table of each kind for all runs, with every row. People
 * get tables for each run in turn, with the rows that matter.
 */
#pragma once

#include "diff/threshold.h"

struct sheet_schema {
	struct table_schema data, text;
};

#define SHEET_DATA_COLUMN(key, heading, type) { key, NULL, COLUMN_##type },
#define SHEET_TEXT_COLUMN(key, heading, type) { NULL, heading, COLUMN_##type },
/* @COLUMNS applies its argument to the key, the heading and the type of each column. */
#define DEFINE_SHEET(variable, name, title, rows, COLUMNS)                                         \
	static const struct column variable##_data[] = { COLUMNS(SHEET_DATA_COLUMN) };             \
	static const struct column variable##_text[] = { COLUMNS(SHEET_TEXT_COLUMN) };             \
	static const struct sheet_schema variable = {                                              \
		{ name, NULL, TABLE_COLUMNS(variable##_data), TABLE_NOT_IN_TEXT },                 \
		{ name "_shown", title, TABLE_COLUMNS(variable##_text), rows },                    \
	}

struct sheet {
	struct table *data, *text;
};

struct sheet sheet_open(struct report *report, const struct sheet_schema *schema);

#define SHEET_ROW(sheet, shown, ...)                                                               \
	do {                                                                                       \
		const struct cell row_cells[] = { __VA_ARGS__ };                                   \
		table_add_row((sheet)->data, row_cells, ARRAY_SIZE(row_cells));                    \
		if (shown)                                                                         \
			table_add_row((sheet)->text, row_cells, ARRAY_SIZE(row_cells));            \
	} while (0)

/* A cell for a struct unit_text, which the literal keeps until the end of the block. */
#define SPELT(spelling) cell_text(((struct unit_text[]){ spelling })->text)

struct comparison {
	const struct run *old, *new;
	const struct thresholds *thresholds;
	struct report *report;
};

static inline bool comparison_has(const struct comparison *comparison, enum metric metric)
{
	return comparison->old->figures[metric].known && comparison->new->figures[metric].known;
}

/* Whether the metric changed by more than two runs of one program usually differ. */
bool comparison_is_notable(const struct comparison *comparison, enum metric metric);

/* Names the stack that explains most of the change in @metric, if one does. */
void diff_note_main_cause(const struct comparison *comparison, enum metric metric,
			  struct table *table);
void diff_add_causes(const struct comparison *comparison);
void diff_add_latencies(const struct comparison *comparison);
void diff_add_functions(const struct comparison *comparison);

static inline struct cell figure_cell(struct figure figure)
{
	return cell_if(figure.known, cell_uint(figure.value));
}

static inline struct cell change_cell(uint64_t old, uint64_t new)
{
	uint64_t size = MIN(MAX(old, new) - MIN(old, new), INT64_MAX);

	return cell_int(new < old ? -(int64_t)size : (int64_t)size);
}
