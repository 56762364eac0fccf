#include "base/table.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NOTE_BYTES 8192

static struct cell copy_cell(struct cell cell)
{
	if (cell.kind == CELL_TEXT)
		cell.text = xstrdup(cell.text);
	if (cell.kind == CELL_LIST) {
		const char **list = xcalloc(cell.list_length, sizeof(*list));

		for (uint32_t i = 0; i < cell.list_length; i++)
			list[i] = xstrdup(cell.list[i]);
		cell.list = list;
	}
	return cell;
}

static void free_cell(const struct cell *cell)
{
	if (cell->kind == CELL_TEXT)
		free((void *)cell->text);
	if (cell->kind == CELL_LIST) {
		for (uint32_t i = 0; i < cell->list_length; i++)
			free((void *)cell->list[i]);
		free((void *)cell->list);
	}
}

static void free_table(struct table *table)
{
	ARRAY_FOR_EACH(note, &table->notes)
		free(*note);
	ARRAY_FOR_EACH(cell, &table->cells)
		free_cell(cell);
	ARRAY_FREE(&table->notes);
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
		ARRAY_PUSH(&table->cells, copy_cell(cells[i]));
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
