/*
 * Text for people. Final tables stand apart under their titles. A small table that recurs, and the
 * batches of a stream, continue under one line of headings, as vmstat's output does.
 */
#include <string.h>

#include "base/cleanup.h"
#include "format/format.h"
#include "format/text/grid.h"
#include "format/text/spelling.h"

#define ROWS_BETWEEN_HEADINGS 24
#define NOTE_INDENT 2
#define MILLISECOND_DECIMALS 3
#define MICROSECOND_DECIMALS 6
#define REMEMBERED_LAYOUTS 4

struct text_state {
	bool started;
	const struct table_schema *continuing; /* whose headings the last lines stand under */
	size_t rows_since_headings;
	struct layout layouts[REMEMBERED_LAYOUTS]; /* of the tables that continue */
};

struct page {
	struct text_state *state;
	struct screen screen;
	const struct print_options *options;
	const struct occasion *occasion;
};

static size_t rows_shown(const struct page *page, const struct table *table)
{
	size_t usual = table->screen_rows ?: table->schema->screen_rows;

	if (table_has_only_notes(table))
		return 0;
	return format_rows_shown(table, page->options, page->occasion,
				 usual ? usual : TABLE_SCREEN_ROWS);
}

static bool is_silent(const struct page *page, const struct table *table)
{
	return !table->notes.count && !rows_shown(page, table);
}

static void begin_block(struct page *page, const char *title)
{
	if (page->state->started)
		screen_end_line(&page->screen);
	page->state->started = true;
	page->state->continuing = NULL;
	if (!title)
		return;
	screen_set_style(&page->screen, STYLE_BOLD);
	screen_put_start(&page->screen, title, SCREEN_WIDTH);
	screen_set_style(&page->screen, STYLE_PLAIN);
	screen_end_line(&page->screen);
}

static void print_notes(struct page *page, const struct table *table)
{
	ARRAY_FOR_EACH(note, &table->notes)
		screen_put_paragraph(&page->screen, *note, NOTE_INDENT);
}

static void print_rows(struct page *page, const struct layout *layout,
		       const struct excerpt *excerpt)
{
	size_t cut = table_row_count(excerpt->table) - excerpt->rows;

	grid_print_rows(&page->screen, layout, excerpt);
	if (!cut)
		return;

	AUTO_FREE char *line = xasprintf("… %zu more row%s (--top)", cut, cut == 1 ? "" : "s");

	screen_set_style(&page->screen, STYLE_FAINT);
	screen_put(&page->screen, line);
	screen_set_style(&page->screen, STYLE_PLAIN);
	screen_end_line(&page->screen);
}

static void print_apart(struct page *page, const struct table *table)
{
	struct excerpt excerpt = { .table = table,
				   .rows = rows_shown(page, table),
				   .time_decimals = MILLISECOND_DECIMALS };
	struct layout layout;

	begin_block(page, table_title(table));
	print_notes(page, table);
	if (!excerpt.rows)
		return;
	layout_fit(&layout, &excerpt, NULL);
	grid_print_headings(&page->screen, &layout);
	print_rows(page, &layout, &excerpt);
}

static struct layout *remembered_layout(struct text_state *state, const struct table_schema *schema)
{
	struct layout *layout = state->layouts;

	while (layout->schema && layout->schema != schema &&
	       layout < &state->layouts[REMEMBERED_LAYOUTS - 1])
		layout++;
	return layout;
}

static void print_continuing(struct page *page, const struct table *table, const char *stamp)
{
	struct text_state *state = page->state;
	struct excerpt excerpt = { .table = table,
				   .rows = rows_shown(page, table),
				   .time_decimals = MICROSECOND_DECIMALS,
				   .stamp = stamp,
				   .continuing = true };
	struct layout *previous = remembered_layout(state, table->schema);
	struct layout layout;

	if (state->continuing != table->schema)
		begin_block(page, NULL);
	print_notes(page, table);
	if (!excerpt.rows)
		return;
	layout_fit(&layout, &excerpt, previous);
	if (!state->continuing || !layout_equal(&layout, previous) ||
	    (stamp && state->rows_since_headings >= ROWS_BETWEEN_HEADINGS)) {
		grid_print_headings(&page->screen, &layout);
		state->rows_since_headings = 0;
	}
	print_rows(page, &layout, &excerpt);
	state->rows_since_headings += excerpt.rows;
	state->continuing = table->schema;
	*previous = layout;
}

/* The report's only table, if it has no use for the room that a column of times would take. */
static const struct table *lone_small_table(const struct page *page, const struct report *report)
{
	const struct table *lone = NULL;

	ARRAY_FOR_EACH(table, &report->tables) {
		if (is_silent(page, *table))
			continue;
		if (lone)
			return NULL;
		lone = *table;
	}
	for (size_t i = 0; lone && i < lone->schema->column_count; i++) {
		const struct column *column = &lone->schema->columns[i];

		if (column->heading && (column->type == COLUMN_PATH ||
					column->type == COLUMN_LIST || column->type == COLUMN_TIME))
			return NULL;
	}
	return lone;
}

static void print_interval(struct page *page, const struct report *report)
{
	const struct table *lone = lone_small_table(page, report);
	bool whole_tenths = page->occasion->interval_ns % (NS_PER_SECOND / 10) == 0;
	struct cell time = cell_uint(page->occasion->time_ns);
	struct spelling spelling;
	const char *stamp =
		spell_cell(&spelling, COLUMN_TIME, &time, whole_tenths ? 1 : MILLISECOND_DECIMALS);

	if (lone) {
		print_continuing(page, lone, stamp);
		return;
	}

	AUTO_FREE char *banner = xasprintf("── at %s ──", stamp);
	bool announced = false;

	ARRAY_FOR_EACH(table, &report->tables) {
		if (is_silent(page, *table))
			continue;
		if (!announced)
			begin_block(page, banner);
		announced = true;
		print_apart(page, *table);
	}
}

/* A view with nothing at all to show says so once, at its first table. */
static bool stands_for_empty_view(const struct page *page, const struct report *report,
				  const struct table *table)
{
	const struct table *first = NULL;

	ARRAY_FOR_EACH(other, &report->tables) {
		if (strcmp((*other)->view, table->view) != 0)
			continue;
		if (!is_silent(page, *other))
			return false;
		if (!first)
			first = *other;
	}
	return table == first && table_title(table);
}

static void print_text(void *state, const struct print_options *options,
		       const struct report *report, const struct occasion *occasion)
{
	struct page page = { .state = state,
			     .screen = { .out = options->out, .colour = options->colour },
			     .options = options,
			     .occasion = occasion };

	if (occasion->interval_ns) {
		print_interval(&page, report);
		return;
	}
	ARRAY_FOR_EACH(table, &report->tables) {
		if (occasion->batch) {
			if (!is_silent(&page, *table))
				print_continuing(&page, *table, NULL);
		} else if (!is_silent(&page, *table)) {
			print_apart(&page, *table);
		} else if (stands_for_empty_view(&page, report, *table)) {
			begin_block(&page, table_title(*table));
			screen_put_paragraph(&page.screen, "None.", 0);
		}
	}
}

const struct format text_format = {
	.name = "text",
	.audience = AUDIENCE_PEOPLE,
	.state_size = sizeof(struct text_state),
	.each_interval = true,
	.print = print_text,
};
