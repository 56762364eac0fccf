/* One table as CSV (RFC 4180, with LF line ends), with the keys and the values of JSON. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/cleanup.h"
#include "format/format.h"
#include "format/json.h"
#include "text/plain.h"

#define LIST_SEPARATOR ";"

struct csv_state {
	const char *table; /* NULL until its header has been printed */
};

/* Permissions such as "---p" name no function and no cell, so they are left as they are. */
static bool looks_like_formula(const char *text)
{
	text += strspn(text, " \n");
	return *text && strchr("=+-@", *text) && text[strspn(text, "-rwxps")];
}

/*
 * Spreadsheets take a leading apostrophe to mean text. A real one gets another, to tell it apart.
 */
static void print_field(FILE *out, const char *text)
{
	bool guarded = looks_like_formula(text) || *text == '\'';
	bool quoted =
		!*text || strpbrk(text, ",;\"\n") || *text == ' ' || text[strlen(text) - 1] == ' ';

	fputs_unlocked(quoted ? "\"" : "", out);
	fputs_unlocked(guarded ? "'" : "", out);
	for (; *text; text++) {
		if (*text == '"')
			putc_unlocked('"', out);
		putc_unlocked(*text, out);
	}
	fputs_unlocked(quoted ? "\"" : "", out);
}

static char *field_text(const struct cell *cell)
{
	if (cell->kind == CELL_TEXT)
		return plain_text(cell->text, "", "\n");
	return plain_join(cell->list, cell->list_length, LIST_SEPARATOR, "\n");
}

static void print_cell(FILE *out, enum column_type type, const struct cell *cell)
{
	if (cell->kind == CELL_NULL || (cell->kind == CELL_REAL && !isfinite(cell->real_value)))
		return;
	if (cell->kind == CELL_TEXT || cell->kind == CELL_LIST) {
		AUTO_FREE char *text = field_text(cell);

		print_field(out, text);
	} else if (type == COLUMN_ADDRESS) {
		fprintf(out, "0x%" PRIx64, cell->unsigned_value);
	} else {
		json_print_cell(out, type, cell);
	}
}

/* Prints the keys if @cells is NULL. */
static void print_line(FILE *out, const struct table_schema *schema, const struct cell *cells)
{
	const char *before = "";

	for (size_t i = 0; i < schema->column_count; i++) {
		if (!schema->columns[i].key)
			continue;
		fputs_unlocked(before, out);
		if (cells)
			print_cell(out, schema->columns[i].type, &cells[i]);
		else
			fputs(schema->columns[i].key, out);
		before = ",";
	}
	putc_unlocked('\n', out);
}

static bool is_wanted(const struct csv_state *state, const struct print_options *options,
		      const struct table *table)
{
	const char *wanted = state->table ?: options->table;

	if (!format_has_key(table->schema, NULL))
		return false;
	return wanted ? strcmp(table->schema->name, wanted) == 0
		      : strcmp(table->schema->name, "meta") != 0;
}

static void print_table(struct csv_state *state, const struct print_options *options,
			const struct table *table, const struct occasion *occasion)
{
	size_t rows = format_rows_shown(table, options, occasion, TABLE_ALL_ROWS);
	bool stamped = options->recurs && !occasion->batch;
	FILE *out = options->out;

	if (!state->table) {
		if (stamped)
			fputs(format_has_key(table->schema, "time_ns") ? "report_ns,final,"
								       : "time_ns,final,",
			      out);
		print_line(out, table->schema, NULL);
		state->table = table->schema->name;
	}
	for (size_t row = 0; row < rows; row++) {
		if (stamped)
			fprintf(out, "%" PRIu64 ",%s,", occasion->time_ns,
				occasion->final ? "true" : "false");
		print_line(out, table->schema, table_row(table, row));
	}
}

static void print_csv(void *state, const struct print_options *options, const struct report *report,
		      const struct occasion *occasion)
{
	ARRAY_FOR_EACH(table, &report->tables)
		if (is_wanted(state, options, *table))
			print_table(state, options, *table, occasion);
}

static int finish_csv(void *state, const struct print_options *options, struct error *error)
{
	if (((const struct csv_state *)state)->table)
		return 0;
	return error_set(
		error,
		"this input and these options give no table %s; --json shows those that they give",
		options->table ?: "to print");
}

const struct format csv_format = {
	.name = "csv",
	.content = CONTENT_ONE_TABLE,
	.state_size = sizeof(struct csv_state),
	.each_interval = true,
	.omits_health = true,
	.print = print_csv,
	.finish = finish_csv,
};
