/*
 * A table on its way into the page, as JSON that is safe inside a script element:
 *
 *   {"view": V, "name": N, "title": T, "columns": [[key, heading, type]...], "notes": [...],
 *    "total": rows that the view made, "rows": [[cell...]...]}
 *
 * Text is spelled as a terminal would show it. A text that has appeared in the rows before is
 * replaced by its number, counting from 0, so the rows can be cut after any of them.
 */
#pragma once

#include <stdio.h>

#include "base/id_map.h"
#include "base/table.h"

/* A stream into memory. It must not move while it is open. */
struct html_text {
	FILE *stream;
	char *bytes;
	size_t size;
};

struct html_table {
	char *name;
	struct html_text head, notes, rows;
	ARRAY(size_t) row_ends;
	size_t total_rows;
	struct id_map known_texts; /* by hash */
	size_t texts_written;
};

/* Takes the names and columns of @table, and none of its contents. */
struct html_table *html_table_create(const struct table *table);
void html_table_destroy(struct html_table *encoded);

/* Adds the notes and up to @rows rows of @table, but stops once the rows fill @byte_limit. */
void html_table_append(struct html_table *encoded, const struct table *table, size_t rows,
		       size_t byte_limit);
size_t html_table_row_bytes(const struct html_table *encoded);
/* With as many rows as fit in @byte_limit. */
void html_table_print(struct html_table *encoded, FILE *out, size_t byte_limit);
