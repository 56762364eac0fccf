/* JSON Lines: one object for each table. */
#include "format/json.h"

#include <inttypes.h>
#include <math.h>

#include "format/format.h"
#include "text/glyph.h"

static void print_escape(FILE *out, uint32_t character)
{
	if (character == '\n')
		fputs("\\n", out);
	else if (character <= 0xffff)
		fprintf(out, "\\u%04x", character);
	else
		fprintf(out, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10),
			0xdc00 + (character & 0x3ff));
}

/*
 * JSON has no place for a byte that is not UTF-8, so it becomes the text \xNN. A real backslash is
 * doubled, on top of JSON's own escaping, so that the two can be told apart.
 */
void json_print_string(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	for (struct glyph glyph; *text; text = glyph.next) {
		glyph = glyph_at(text);
		if (glyph.is_stray_byte)
			fprintf(out, "\\%s", glyph_escape(&glyph).text);
		else if (glyph.needs_escape)
			print_escape(out, glyph.character);
		else if (glyph.character == '\\')
			fputs("\\\\\\\\", out);
		else if (glyph.character == '"')
			fputs("\\\"", out);
		else
			for (const char *byte = text; byte < glyph.next; byte++)
				putc_unlocked(*byte, out);
	}
	putc_unlocked('"', out);
}

static void print_list(FILE *out, enum column_type type, const struct cell *list)
{
	fputs("[", out);
	for (uint32_t i = 0; i < list->list_length; i++) {
		const char *item = list->list[i];

		fputs(i ? ", " : "", out);
		if (type == COLUMN_NUMBERS || (type == COLUMN_NAMES && !*item))
			fputs(*item ? item : "null", out);
		else
			json_print_string(out, item);
	}
	fputs("]", out);
}

/* With 15 digits if those read back as the same number, so that 0.1 stays 0.1. */
static void print_real(FILE *out, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", value);
	if (strtod(text, NULL) != value)
		snprintf(text, sizeof(text), "%.17g", value);
	fputs(isfinite(value) ? text : "null", out);
}

void json_print_cell(FILE *out, enum column_type type, const struct cell *cell)
{
	if (cell->kind == CELL_NULL)
		fputs("null", out);
	else if (cell->kind == CELL_TEXT)
		json_print_string(out, cell->text);
	else if (cell->kind == CELL_LIST)
		print_list(out, type, cell);
	else if (cell->kind == CELL_REAL)
		print_real(out, cell->real_value);
	else if (type == COLUMN_BOOL)
		fputs(cell->unsigned_value ? "true" : "false", out);
	else if (type == COLUMN_ADDRESS)
		fprintf(out, "\"0x%" PRIx64 "\"", cell->unsigned_value);
	else if (cell->kind == CELL_SIGNED)
		fprintf(out, "%" PRId64, cell->signed_value);
	else
		fprintf(out, "%" PRIu64, cell->unsigned_value);
}

void json_print_row(FILE *out, const struct table_schema *schema, const struct cell *cells)
{
	const char *before = "{\"";

	for (size_t i = 0; i < schema->column_count; i++) {
		if (!schema->columns[i].key)
			continue;
		fputs_unlocked(before, out);
		fputs_unlocked(schema->columns[i].key, out);
		fputs_unlocked("\": ", out);
		json_print_cell(out, schema->columns[i].type, &cells[i]);
		before = ", \"";
	}
	putc_unlocked('}', out);
}

static void print_table(const struct print_options *options, const struct table *table,
			const struct occasion *occasion)
{
	FILE *out = options->out;
	size_t rows = format_rows_shown(table, options, occasion, TABLE_ALL_ROWS);

	fprintf(out,
		"{\"view\": \"%s\", \"table\": \"%s\", \"time_ns\": %" PRIu64
		", \"final\": %s, \"rows\": [",
		table->view, table->schema->name, occasion->time_ns,
		occasion->final ? "true" : "false");
	for (size_t row = 0; row < rows; row++) {
		fputs(row ? ", " : "", out);
		json_print_row(out, table->schema, table_row(table, row));
	}
	fputs("], \"notes\": ", out);
	print_list(out, COLUMN_LIST,
		   (const struct cell[]){ cell_list((const char *const *)table->notes.items,
						    table->notes.count) });
	if (rows < table_row_count(table))
		fprintf(out, ", \"omitted_rows\": %zu", table_row_count(table) - rows);
	fputs("}\n", out);
}

static void print_json(void *state, const struct print_options *options,
		       const struct report *report, const struct occasion *occasion)
{
	(void)state;
	ARRAY_FOR_EACH(table, &report->tables)
		if (format_has_key((*table)->schema, NULL))
			print_table(options, *table, occasion);
}

const struct format json_format = {
	.name = "json", .audience = AUDIENCE_PROGRAMS, .each_interval = true, .print = print_json
};
