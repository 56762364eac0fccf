/* One page that works offline: the tables as data, and the script of web/ that draws them. */
#include <string.h>

#include "format/format.h"
#include "format/html/page.h"
#include "format/html/table.h"

/* For all rows together. With the script, headings and notes, a page stays under 5 MB. */
#define ROW_BYTES (4 * MIB)

struct document {
	bool begun;
	ARRAY(struct html_table *) tables;
};

static size_t byte_limit(const struct print_options *options)
{
	return options->top == TABLE_ALL_ROWS ? SIZE_MAX : ROW_BYTES;
}

/* The charts are drawn from tables that text leaves out, so --top spares those. */
static size_t rows_wanted(const struct table *table, const struct print_options *options,
			  const struct occasion *occasion)
{
	if (table_has_only_notes(table))
		return table_row_count(table);
	return format_rows_shown(table, options, occasion, TABLE_ALL_ROWS);
}

static struct html_table *encoded_for(struct document *document, const struct table *table)
{
	ARRAY_FOR_EACH(encoded, &document->tables)
		if (strcmp((*encoded)->name, table->schema->name) == 0)
			return *encoded;
	ARRAY_PUSH(&document->tables, html_table_create(table));
	return document->tables.items[document->tables.count - 1];
}

/*
 * The head goes out at once, as the first line of output tells a script that vmbpf has attached.
 * The data waits for the end, so that a launched command's own output cannot land inside it.
 */
static void begin(struct document *document, FILE *out)
{
	if (!document->begun)
		fputs(html_page_head, out);
	document->begun = true;
}

static void print_html(void *state, const struct print_options *options,
		       const struct report *report, const struct occasion *occasion)
{
	struct document *document = state;

	begin(document, options->out);
	ARRAY_FOR_EACH(table, &report->tables)
		html_table_append(encoded_for(document, *table), *table,
				  rows_wanted(*table, options, occasion), byte_limit(options));
}

/* The most that one table may take of @budget: small ones stay whole, and the rest share alike. */
static size_t fair_share(const struct document *document, size_t budget)
{
	size_t share = 0;

	for (;;) {
		size_t left = budget;
		size_t larger = 0;

		ARRAY_FOR_EACH(encoded, &document->tables) {
			if (html_table_row_bytes(*encoded) > share)
				larger++;
			else
				left -= html_table_row_bytes(*encoded);
		}
		if (!larger || left / larger <= share)
			return share;
		share = left / larger;
	}
}

static int finish_html(void *state, const struct print_options *options, struct error *error)
{
	struct document *document = state;
	size_t share = fair_share(document, byte_limit(options));

	(void)error;
	begin(document, options->out);
	fputs("<script type=\"application/json\" id=\"data\">[", options->out);
	ARRAY_FOR_EACH(encoded, &document->tables) {
		fputs(encoded == document->tables.items ? "\n" : ",\n", options->out);
		html_table_print(*encoded, options->out, share);
	}
	fputs("\n]</script>\n", options->out);
	fputs(html_page_tail, options->out);
	return 0;
}

static void clear_html(void *state)
{
	struct document *document = state;

	ARRAY_FOR_EACH(encoded, &document->tables)
		html_table_destroy(*encoded);
	ARRAY_FREE(&document->tables);
}

static const char *const default_views[] = {
	"findings", "summary", "peak",   "moments", "growth", "churn",    "calls",
	"io",       "latency", "stalls", "pages",   "limits", "timeline", "layout",
	"history",  "maps",    "oom",    "heap",    "heat",   "pressure", NULL,
};

const struct format html_format = {
	.name = "html",
	.content = CONTENT_PAGE,
	.state_size = sizeof(struct document),
	.default_views = default_views,
	.unavailable = HTML_PAGE_MISSING,
	.print = print_html,
	.finish = finish_html,
	.clear = clear_html,
};
