#include "base/table.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NOTE_BYTES 8192

/* Stacks repeat the same few frames many times. */
static const char *keep_item(struct table *table, const char *text)
{
	for (uint64_t key = hash_text(text);; key++) {
		char *known = id_map_get(&table->items, key);

		if (!known)
			id_map_put(&table->items, key, known = xstrdup(text));
		if (strcmp(known, text) == 0)
			return known;
	}
}

static struct cell copy_cell(struct table *table, struct cell cell)
{
	if (cell.kind == CELL_TEXT)
		cell.text = xstrdup(cell.text);
	if (cell.kind == CELL_LIST) {
		const char **list = xcalloc(cell.list_length, sizeof(*list));

		for (uint32_t i = 0; i < cell.list_length; i++)
			list[i] = keep_item(table, cell.list[i]);
		cell.list = list;
	}
	return cell;
}

static void free_cell(const struct cell *cell)
{
	if (cell->kind == CELL_TEXT)
		free((void *)cell->text);
	if (cell->kind == CELL_LIST)
		free((void *)cell->list);
}

void table_clear_notes(struct table *table)
{
	ARRAY_FOR_EACH(note, &table->notes)
		free(*note);
	ARRAY_FREE(&table->notes);
}

static void free_table(struct table *table)
{
	table_clear_notes(table);
	ARRAY_FOR_EACH(cell, &table->cells)
		free_cell(cell);
	id_map_clear(&table->items, free);
	ARRAY_FREE(&table->cells);
	free(table);
}

void report_clear(struct report *report)
{
	ARRAY_FOR_EACH(table, &report->tables)
		free_table(*table);
	ARRAY_FREE(&report->tables);
}

struct table *report_add_table(struct report *report, const struct table_schema *schema)
{
	struct table *table = NEW(struct table);

	table->schema = schema;
	table->view = report->view;
	ARRAY_PUSH(&report->tables, table);
	return table;
}

void report_move_table(struct report *to, struct report *from, struct table *table)
{
	size_t kept = 0;

	ARRAY_FOR_EACH(each, &from->tables)
		if (*each != table)
			from->tables.items[kept++] = *each;
	from->tables.count = kept;
	ARRAY_PUSH(&to->tables, table);
}

struct table *report_find_table(const struct report *report, const char *name)
{
	ARRAY_FOR_EACH(table, &report->tables)
		if (strcmp((*table)->schema->name, name) == 0)
			return *table;
	return NULL;
}

void table_add_note(struct table *table, const char *format, ...)
{
	char note[NOTE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	ARRAY_PUSH(&table->notes, xstrdup(note));
}

void table_add_row(struct table *table, const struct cell *cells, size_t count)
{
	assert(count == table->schema->column_count);
	for (size_t i = 0; i < count; i++)
		ARRAY_PUSH(&table->cells, copy_cell(table, cells[i]));
}

void table_replace_cell(struct table *table, size_t row, size_t column, struct cell cell)
{
	struct cell *place = &table->cells.items[row * table->schema->column_count + column];
	struct cell copy = copy_cell(table, cell);

	free_cell(place);
	*place = copy;
}

size_t table_column(const struct table_schema *schema, const char *key)
{
	for (size_t i = 0; i < schema->column_count; i++)
		if (schema->columns[i].key && strcmp(schema->columns[i].key, key) == 0)
			return i;
	fprintf(stderr, "vmbpf: the table %s has no column %s: please report this\n", schema->name,
		key);
	abort();
}

const struct cell *table_cell(const struct table *table, size_t row, const char *key)
{
	for (size_t i = 0; row < table_row_count(table) && i < table->schema->column_count; i++) {
		const char *candidate = table->schema->columns[i].key;

		if (candidate && strcmp(candidate, key) == 0)
			return &table_row(table, row)[i];
	}
	return NULL;
}
