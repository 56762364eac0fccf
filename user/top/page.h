/* A screen as the user has set it up: what it is about, its order, its filter and its cursor. */
#pragma once

#include "base/row.h"
#include "top/screens.h"

#define PAGE_TEXT_BYTES 128

struct page {
	const struct screen_kind *kind;
	struct focus focus;
	char subject[PAGE_TEXT_BYTES]; /* the focus, in words */
	char filter[PAGE_TEXT_BYTES];
	int sort;
	bool reversed;
	size_t selected, first_shown;
	uint64_t followed; /* identifies the row that the cursor stays on as rows move; or 0 */
};

/* The rows of a page, in its order. A zeroed listing is empty. */
struct listing {
	const struct table *table;
	ARRAY(size_t) rows;
};

/* Filters and sorts the listing's table anew, and puts the cursor back on its row. */
void page_arrange(struct page *page, struct listing *listing);
/* Stops at the ends. */
void page_move(struct page *page, const struct listing *listing, ptrdiff_t rows);

static inline struct row listing_row(const struct listing *listing, size_t position)
{
	return (struct row){ listing->table, listing->rows.items[position] };
}

/* The column of the listing's table that @field shows. */
const struct column *listing_column(const struct listing *listing, const struct field *field);
/* Whether the page has the largest values, or the last names, first. */
bool page_descends(const struct page *page, const struct listing *listing);
