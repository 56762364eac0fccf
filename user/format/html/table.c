#include "format/html/table.h"

#include <inttypes.h>
#include <math.h>

#include "base/cleanup.h"
#include "format/format.h"
#include "text/glyph.h"

#define LARGEST_EXACT_NUMBER (UINT64_C(1) << 53) /* in JavaScript */
#define NOTES_BYTES_MAX (16 * KIB)

struct known_text {
	size_t number;
	char text[];
};

static const char *const type_names[] = {
	[COLUMN_TEXT] = "text",
	[COLUMN_PATH] = "path",
	[COLUMN_LIST] = "list",
	[COLUMN_NAMES] = "list",
	[COLUMN_NUMBERS] = "list",
	[COLUMN_BOOL] = "bool",
	[COLUMN_ID] = "id",
	[COLUMN_COUNT] = "count",
	[COLUMN_BYTES] = "bytes",
	[COLUMN_BYTE_CHANGE] = "byte_change",
	[COLUMN_DURATION] = "duration",
	[COLUMN_TIME] = "time",
	[COLUMN_ADDRESS] = "address",
	[COLUMN_OFFSET] = "offset",
	[COLUMN_FRACTION] = "fraction",
	[COLUMN_REAL] = "real",
	[COLUMN_BAR] = "fraction",
};

static void text_open(struct html_text *text)
{
	text->stream = open_memstream(&text->bytes, &text->size);
	if (!text->stream)
		abort(); /* as any allocation does */
}

static void text_close(struct html_text *text)
{
	fclose(text->stream);
	free(text->bytes);
}

static size_t text_size(const struct html_text *text)
{
	return (size_t)ftell(text->stream);
}

static void text_print(struct html_text *text, FILE *out, size_t size)
{
	fflush(text->stream);
	fwrite(text->bytes, 1, size, out);
}

/* Without <, > and &, no text can end the script element or look like markup. */
static void print_string(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	for (struct glyph glyph; *text; text = glyph.next) {
		glyph = glyph_at(text);
		if (glyph.needs_escape)
			fprintf(out, "\\%s", glyph_escape(&glyph).text);
		else if (strchr("<>&\"\\", *text))
			fprintf(out, "\\u%04x", glyph.character);
		else
			fputs_unlocked(glyph.bytes, out);
	}
	putc_unlocked('"', out);
}

static void print_string_or_null(FILE *out, const char *text)
{
	if (text)
		print_string(out, text);
	else
		fputs("null", out);
}

static void print_text_once(struct html_table *encoded, const char *text)
{
	size_t length = strlen(text);
	uint64_t hash = hash_bytes(text, length);
	struct known_text *known = id_map_get(&encoded->known_texts, hash);

	if (known && strcmp(known->text, text) == 0) {
		fprintf(encoded->rows.stream, "%zu", known->number);
		return;
	}
	known = xcalloc(1, sizeof(*known) + length + 1);
	known->number = encoded->texts_written++;
	memcpy(known->text, text, length + 1);
	free(id_map_put(&encoded->known_texts, hash, known));
	print_string(encoded->rows.stream, text);
}

static void print_list(struct html_table *encoded, const struct cell *cell)
{
	fputs("[", encoded->rows.stream);
	for (size_t i = 0; i < cell->list_length; i++) {
		fputs(i ? "," : "", encoded->rows.stream);
		print_text_once(encoded, cell->list[i]);
	}
	fputs("]", encoded->rows.stream);
}

/* Addresses, and names of things that a JavaScript number would round, go as hex strings. */
static void print_unsigned(FILE *out, enum column_type type, uint64_t value)
{
	bool must_be_exact = type == COLUMN_ID || type == COLUMN_OFFSET;

	if (type == COLUMN_ADDRESS || (must_be_exact && value > LARGEST_EXACT_NUMBER))
		fprintf(out, "\"0x%" PRIx64 "\"", value);
	else
		fprintf(out, "%" PRIu64, value);
}

static void print_cell(struct html_table *encoded, enum column_type type, const struct cell *cell)
{
	FILE *out = encoded->rows.stream;
	bool textual = type == COLUMN_TEXT || type == COLUMN_PATH || type == COLUMN_LIST;

	if (cell->kind == CELL_TEXT && textual)
		print_text_once(encoded, cell->text);
	else if (cell->kind == CELL_TEXT)
		print_string(out, cell->text);
	else if (cell->kind == CELL_LIST)
		print_list(encoded, cell);
	else if (cell->kind == CELL_UNSIGNED)
		print_unsigned(out, type, cell->unsigned_value);
	else if (cell->kind == CELL_SIGNED)
		fprintf(out, "%" PRId64, cell->signed_value);
	else if (cell->kind == CELL_REAL && isfinite(cell->real_value))
		fprintf(out, "%.15g", cell->real_value);
	else
		fputs("null", out);
}

/* The page shows a stack shortened as the text report does, so it gets that column too. */
static const char *key_of(const struct column *column)
{
	return column->key ?: column->type == COLUMN_LIST ? "short_stack" : NULL;
}

static void append_row(struct html_table *encoded, const struct table *table, size_t row)
{
	const struct table_schema *schema = table->schema;
	const char *before = "";

	fputs(encoded->row_ends.count ? ",\n[" : "\n[", encoded->rows.stream);
	for (size_t i = 0; i < schema->column_count; i++) {
		if (!key_of(&schema->columns[i]))
			continue;
		fputs_unlocked(before, encoded->rows.stream);
		print_cell(encoded, schema->columns[i].type, &table_row(table, row)[i]);
		before = ",";
	}
	fputs("]", encoded->rows.stream);
	ARRAY_PUSH(&encoded->row_ends, text_size(&encoded->rows));
}

static void print_head(FILE *out, const struct table *table)
{
	const struct table_schema *schema = table->schema;
	const char *before = "";

	fputs("{\"view\":", out);
	print_string_or_null(out, table->view);
	fprintf(out, ",\"name\":\"%s\",\"title\":", schema->name);
	print_string_or_null(out, table_title(table));
	fputs(",\"columns\":[", out);
	for (size_t i = 0; i < schema->column_count; i++) {
		const struct column *column = &schema->columns[i];

		if (!key_of(column))
			continue;
		fprintf(out, "%s[\"%s\",", before, key_of(column));
		print_string_or_null(out, column->heading);
		fprintf(out, ",\"%s\"]", type_names[column->type]);
		before = ",";
	}
	fputs("]", out);
}

struct html_table *html_table_create(const struct table *table)
{
	struct html_table *encoded = NEW(struct html_table);

	encoded->name = xstrdup(table->schema->name);
	text_open(&encoded->head);
	text_open(&encoded->notes);
	text_open(&encoded->rows);
	print_head(encoded->head.stream, table);
	return encoded;
}

void html_table_destroy(struct html_table *encoded)
{
	free(encoded->name);
	text_close(&encoded->head);
	text_close(&encoded->notes);
	text_close(&encoded->rows);
	ARRAY_FREE(&encoded->row_ends);
	id_map_clear(&encoded->known_texts, free);
	free(encoded);
}

struct ranked_row {
	size_t row;
	double weight;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct ranked_row *a = left;
	const struct ranked_row *b = right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row, b->row);
}

/* That of a node of the memory tree or the call tree, with all below it. */
static double node_weight(const struct table *table, size_t row)
{
	const struct cell *cell =
		table_cell(table, row, "bytes") ?: table_cell(table, row, "cum_ns");

	if (cell && cell->kind == CELL_REAL)
		return cell->real_value;
	return cell && cell->kind == CELL_UNSIGNED ? (double)cell->unsigned_value : 0;
}

/* A tree goes by weight, so that a cut takes its smallest twigs rather than its last branches. */
static struct ranked_row *rank_rows(const struct table *table)
{
	size_t count = table_row_count(table);
	struct ranked_row *ranked = xcalloc(count + 1, sizeof(*ranked));
	bool is_tree = format_has_key(table->schema, "parent");

	for (size_t row = 0; row < count; row++)
		ranked[row] = (struct ranked_row){ row, is_tree ? node_weight(table, row) : 0 };
	if (is_tree)
		qsort(ranked, count, sizeof(*ranked), heaviest_first);
	return ranked;
}

void html_table_append(struct html_table *encoded, const struct table *table, size_t rows,
		       size_t byte_limit)
{
	ARRAY_FOR_EACH(note, &table->notes) {
		if (text_size(&encoded->notes) >= NOTES_BYTES_MAX)
			break;
		fputs(text_size(&encoded->notes) ? "," : "", encoded->notes.stream);
		print_string(encoded->notes.stream, *note);
	}
	if (!format_has_key(table->schema, NULL))
		return;

	AUTO_FREE struct ranked_row *ranked = rank_rows(table);

	for (size_t i = 0; i < rows && html_table_row_bytes(encoded) < byte_limit; i++)
		append_row(encoded, table, ranked[i].row);
	encoded->total_rows += table_row_count(table);
}

size_t html_table_row_bytes(const struct html_table *encoded)
{
	return encoded->row_ends.count ? encoded->row_ends.items[encoded->row_ends.count - 1] : 0;
}

void html_table_print(struct html_table *encoded, FILE *out, size_t byte_limit)
{
	size_t rows = encoded->row_ends.count;

	while (rows && encoded->row_ends.items[rows - 1] > byte_limit)
		rows--;
	text_print(&encoded->head, out, text_size(&encoded->head));
	fputs(",\"notes\":[", out);
	text_print(&encoded->notes, out, text_size(&encoded->notes));
	fprintf(out, "],\"total\":%zu,\"rows\":[", encoded->total_rows);
	text_print(&encoded->rows, out, rows ? encoded->row_ends.items[rows - 1] : 0);
	fputs("]}", out);
}
