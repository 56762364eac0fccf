#include "top/page.h"

#include <assert.h>

#include "base/hash.h"
#include "format/format.h"
#include "format/text/spelling.h"

struct order {
	const struct table *table;
	size_t column;
	bool descending;
};

const struct column *listing_column(const struct listing *listing, const struct field *field)
{
	const struct column *column = listing->table->schema->columns;

	assert(format_has_key(listing->table->schema, field->key));
	while (!column->key || strcmp(column->key, field->key) != 0)
		column++;
	return column;
}

/* As opposed to a column that measures its row. */
static bool names_row(const struct column *column)
{
	return column->type == COLUMN_TEXT || column->type == COLUMN_PATH ||
	       column->type == COLUMN_ID || column->type == COLUMN_ADDRESS;
}

bool page_descends(const struct page *page, const struct listing *listing)
{
	return names_row(listing_column(listing, &page->kind->fields[page->sort])) ==
	       page->reversed;
}

static uint64_t identity_of(struct row row)
{
	const struct cell *cells = table_row(row.table, row.index);
	uint64_t hash = 0;

	for (size_t i = 0; i < row.table->schema->column_count; i++)
		if (names_row(&row.table->schema->columns[i]))
			hash = hash_combine(hash, cells[i].kind == CELL_TEXT
							  ? hash_text(cells[i].text)
							  : cells[i].unsigned_value);
	return hash | 1;
}

static bool is_in_focus(const struct page *page, struct row row)
{
	const struct focus *focus = &page->focus;

	if (focus->pid && format_has_key(row.table->schema, "pid") &&
	    row_number(row, "pid") != focus->pid)
		return false;
	return !row_has(row, "within") || row_number(row, "within") == focus->start;
}

static bool passes_filter(const struct page *page, const struct listing *listing, struct row row)
{
	for (const struct field *field = page->kind->fields; *page->filter; field++) {
		const struct column *column = listing_column(listing, field);
		struct cell cell = row_cell(row, field->key);
		struct spelling spelling;

		if (names_row(column) && cell.kind != CELL_NULL &&
		    strcasestr(spell_cell(&spelling, column->type, &cell, 0), page->filter))
			return true;
		if (!field->width)
			return false;
	}
	return true;
}

static int compare_cells(const struct cell *a, const struct cell *b)
{
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	switch (a->kind) {
	case CELL_TEXT:
		return strcmp(a->text, b->text);
	case CELL_SIGNED:
		return COMPARE(a->signed_value, b->signed_value);
	case CELL_REAL:
		return COMPARE(a->real_value, b->real_value);
	default:
		return COMPARE(a->unsigned_value, b->unsigned_value);
	}
}

/* Unknown values come last in either direction, and equal ones keep the table's order. */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct order *order = context;
	size_t a_row = *(const size_t *)left, b_row = *(const size_t *)right;
	const struct cell *a = &table_row(order->table, a_row)[order->column];
	const struct cell *b = &table_row(order->table, b_row)[order->column];
	int result = order->descending ? compare_cells(b, a) : compare_cells(a, b);

	if ((a->kind == CELL_NULL) != (b->kind == CELL_NULL))
		return a->kind == CELL_NULL ? 1 : -1;
	return result ?: COMPARE(a_row, b_row);
}

void page_arrange(struct page *page, struct listing *listing)
{
	const struct column *column = listing_column(listing, &page->kind->fields[page->sort]);
	struct order order = { listing->table, column - listing->table->schema->columns,
			       page_descends(page, listing) };

	listing->rows.count = 0;
	TABLE_FOR_EACH_ROW(row, listing->table)
		if (is_in_focus(page, row) && passes_filter(page, listing, row))
			ARRAY_PUSH(&listing->rows, row.index);
	if (!listing->rows.count)
		return;
	qsort_r(listing->rows.items, listing->rows.count, sizeof(size_t), compare_rows, &order);
	page->selected = MIN(page->selected, listing->rows.count - 1);
	/* Rows can look alike, so the search starts where the cursor is. */
	for (size_t step = 0; page->followed && step < listing->rows.count; step++) {
		size_t position = (page->selected + step) % listing->rows.count;

		if (identity_of(listing_row(listing, position)) == page->followed) {
			page->selected = position;
			break;
		}
	}
}

void page_move(struct page *page, const struct listing *listing, ptrdiff_t rows)
{
	if (!listing->rows.count)
		return;
	page->selected =
		MIN(MAX((ptrdiff_t)page->selected + rows, 0), (ptrdiff_t)listing->rows.count - 1);
	page->followed = identity_of(listing_row(listing, page->selected));
}
