/* Typed tables: what every view makes and every format prints. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "base/id_map.h"

/* A column's meaning, from which each format picks a spelling. */
enum column_type {
	COLUMN_TEXT,
	COLUMN_PATH,    /* text whose end matters most when it must be shortened */
	COLUMN_LIST,    /* of texts, such as a stack's frames, innermost first */
	COLUMN_NAMES,   /* a list in which "" is unknown */
	COLUMN_NUMBERS, /* the same, of whole numbers in decimal */
	COLUMN_BOOL,
	COLUMN_ID, /* a number that is never abbreviated, such as a pid */
	COLUMN_COUNT,
	COLUMN_BYTES,
	COLUMN_BYTE_CHANGE, /* signed */
	COLUMN_DURATION,    /* nanoseconds */
	COLUMN_TIME,        /* nanoseconds since the start of the trace */
	COLUMN_ADDRESS,     /* a hex string in every format */
	COLUMN_OFFSET,      /* a number, which people read in hex */
	COLUMN_FRACTION,    /* which people read as a percentage */
	COLUMN_REAL,
	COLUMN_BAR, /* a fraction, which people see as a bar */
};

struct column {
	const char *key;     /* for programs; NULL leaves the column out of JSON and CSV */
	const char *heading; /* for people; NULL leaves the column out of text */
	enum column_type type;
};

enum cell_kind {
	CELL_NULL, /* unknown, which is never the same as 0 */
	CELL_UNSIGNED,
	CELL_SIGNED,
	CELL_REAL,
	CELL_TEXT,
	CELL_LIST,
};

/* Text is raw bytes, as the traced process chose them; the formats make it safe. */
struct cell {
	enum cell_kind kind;
	uint32_t list_length;
	union {
		uint64_t unsigned_value;
		int64_t signed_value;
		double real_value;
		const char *text;
		const char *const *list;
	};
};

#define TABLE_SCREEN_ROWS 10
#define TABLE_ALL_ROWS SIZE_MAX
#define TABLE_NOT_IN_TEXT (SIZE_MAX - 1)

/* The part of a table that is the same in every run; a view keeps it in a constant. */
struct table_schema {
	const char *name;  /* unique across all views */
	const char *title; /* for people; NULL for none */
	const struct column *columns;
	size_t column_count;
	/*
	 * Rows that text shows unless --top says otherwise; 0 means TABLE_SCREEN_ROWS. With
	 * TABLE_ALL_ROWS, --top does not apply either. With TABLE_NOT_IN_TEXT, text has only the
	 * notes.
	 */
	size_t screen_rows;
};

#define TABLE_COLUMNS(array) .columns = (array), .column_count = ARRAY_SIZE(array)

struct table {
	const struct table_schema *schema;
	const char *view;
	bool only_notes;     /* as with TABLE_NOT_IN_TEXT, and without its title */
	ARRAY(char *) notes; /* findings and caveats as sentences; text prints them first */
	size_t screen_rows;  /* if not 0, in place of the schema's */
	ARRAY(struct cell) cells;
	struct id_map items; /* the texts in its lists, each once, by hash */
};

/* Who will see the tables, so that a view can leave a large one empty if they will not. */
enum audience {
	AUDIENCE_ANY,
	AUDIENCE_PEOPLE,   /* they see no rows of a TABLE_NOT_IN_TEXT */
	AUDIENCE_PROGRAMS, /* they see no table without keys */
};

/* The tables of one moment. A zeroed report is empty. */
struct report {
	const char *view; /* given to the tables that are added next */
	ARRAY(struct table *) tables;
};

/* Leaves the report empty and usable. */
void report_clear(struct report *report);
struct table *report_add_table(struct report *report, const struct table_schema *schema);
struct table *report_find_table(const struct report *report, const char *name);

/* NULL if the report lacks it. */
static inline const struct table *report_table(const struct report *report,
					       const struct table_schema *schema)
{
	return report_find_table(report, schema->name);
}

/* Moves @table, one of those in @from, to the end of @to. */
void report_move_table(struct report *to, struct report *from, struct table *table);

void table_clear_notes(struct table *table);
void table_add_note(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds one cell for each column, and copies their text. Put the rows that matter most first. */
void table_add_row(struct table *table, const struct cell *cells, size_t count);
void table_replace_cell(struct table *table, size_t row, size_t column, struct cell cell);
#define TABLE_ROW(table, ...)                                                                      \
	do {                                                                                       \
		const struct cell row_cells[] = { __VA_ARGS__ };                                   \
		table_add_row(table, row_cells, ARRAY_SIZE(row_cells));                            \
	} while (0)

static inline bool table_has_only_notes(const struct table *table)
{
	return table->only_notes || table->schema->screen_rows == TABLE_NOT_IN_TEXT;
}

static inline const char *table_title(const struct table *table)
{
	return table->only_notes ? NULL : table->schema->title;
}

static inline size_t table_row_count(const struct table *table)
{
	return table->cells.count / table->schema->column_count;
}

static inline const struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->schema->column_count];
}

/* The index of a column that the schema must have. */
size_t table_column(const struct table_schema *schema, const char *key);
/* The cell under the column with @key, or NULL if there is no such row or column. */
const struct cell *table_cell(const struct table *table, size_t row, const char *key);

/* An item such as "[via malloc]" is about the list, and not the next in its chain. */
static inline bool list_item_is_remark(const char *item)
{
	return strncmp(item, "[via ", strlen("[via ")) == 0 ||
	       strncmp(item, "[differs ", strlen("[differs ")) == 0;
}

static inline struct cell cell_null(void)
{
	return (struct cell){ .kind = CELL_NULL };
}

static inline struct cell cell_uint(uint64_t value)
{
	return (struct cell){ .kind = CELL_UNSIGNED, .unsigned_value = value };
}

static inline struct cell cell_int(int64_t value)
{
	return (struct cell){ .kind = CELL_SIGNED, .signed_value = value };
}

static inline struct cell cell_real(double value)
{
	return (struct cell){ .kind = CELL_REAL, .real_value = value };
}

/* Unknown if it is not a number, or infinite. */
static inline struct cell cell_finite(double value)
{
	return isfinite(value) ? cell_real(value) : cell_null();
}

static inline struct cell cell_text(const char *text)
{
	return (struct cell){ .kind = text ? CELL_TEXT : CELL_NULL, .text = text };
}

static inline struct cell cell_list(const char *const *list, uint32_t length)
{
	return (struct cell){ .kind = CELL_LIST, .list_length = length, .list = list };
}

static inline struct cell cell_if(bool known, struct cell cell)
{
	return known ? cell : cell_null();
}

/* Unknown when there is nothing to divide by. */
static inline struct cell cell_ratio(uint64_t part, uint64_t whole)
{
	return whole ? cell_real((double)part / (double)whole) : cell_null();
}
