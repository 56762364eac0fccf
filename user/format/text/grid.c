#include "format/text/grid.h"

#include <string.h>

#include "base/cleanup.h"
#include "format/text/spelling.h"

#define LIST_INDENT 4
#define LIST_LINES 4
#define LIST_ITEM_WIDTH 72
#define LIST_SEPARATOR_WIDTH 3
#define LIST_REST_WIDTH 14 /* " ← … 128 more" */

static void put_cell(struct screen *screen, const struct placed_column *placed, const char *text)
{
	enum column_type type = placed->column->type;

	if (placed->start < screen->column)
		screen_end_line(screen);
	screen_move_to(screen, placed->start);
	if (!column_is_text(placed->column) && type != COLUMN_BAR) {
		size_t width = screen_text_width(text);

		screen_move_to(screen, placed->start + placed->width - MIN(width, placed->width));
	}
	if (type == COLUMN_PATH)
		screen_put_end(screen, text, placed->width);
	else
		screen_put_start(screen, text, placed->width);
	screen_move_to(screen, placed->start + placed->width);
}

void grid_print_headings(struct screen *screen, const struct layout *layout)
{
	if (!layout->count)
		return;
	screen_set_style(screen, STYLE_FAINT);
	for (size_t i = 0; i < layout->count; i++)
		put_cell(screen, &layout->columns[i], layout->columns[i].column->heading);
	screen_set_style(screen, STYLE_PLAIN);
	screen_end_line(screen);
}

static const char *last_parenthesis(const char *item)
{
	const char *found = strrchr(item, '(');

	return found && found > item && found[-1] == ' ' ? found - 1 : NULL;
}

/* Of a run of items that end in the same " (module)", only the last keeps it. */
static char *abridge_item(const struct cell *list, uint32_t index)
{
	char *item = xstrdup(list->list[index]);
	const char *own = last_parenthesis(item);
	const char *next =
		index + 1 < list->list_length ? last_parenthesis(list->list[index + 1]) : NULL;

	if (own && next && strcmp(own, next) == 0)
		item[own - item] = '\0';
	return item;
}

static void print_list(struct screen *screen, const char *label, const struct cell *list)
{
	unsigned line = 1;

	screen_move_to(screen, LIST_INDENT);
	if (label) {
		screen_put(screen, label);
		screen_put(screen, ": ");
	}
	for (uint32_t i = 0; i < list->list_length; i++) {
		AUTO_FREE char *item = abridge_item(list, i);
		size_t width = screen_text_width(item);
		size_t end = screen->column + LIST_SEPARATOR_WIDTH + MIN(width, LIST_ITEM_WIDTH);
		bool last = i + 1 == list->list_length;

		if (line == LIST_LINES && end + (last ? 0 : LIST_REST_WIDTH) > SCREEN_WIDTH) {
			AUTO_FREE char *rest = xasprintf(" ← … %u more", list->list_length - i);

			screen_put(screen, rest);
			break;
		}
		if (i && end > SCREEN_WIDTH) {
			screen_end_line(screen);
			screen_move_to(screen, LIST_INDENT + 1);
			line++;
		}
		screen_put(screen, !i ? "" : list_item_is_remark(item) ? " " : " ← ");
		screen_put_start(screen, item, LIST_ITEM_WIDTH);
	}
	screen_end_line(screen);
}

static bool is_shown_list(const struct column *column)
{
	return column->type == COLUMN_LIST && column->heading;
}

/* Lists are labelled only in a table that has several. */
static void print_lists(struct screen *screen, const struct table_schema *schema,
			const struct cell *cells)
{
	size_t lists = 0;

	for (size_t i = 0; i < schema->column_count; i++)
		lists += is_shown_list(&schema->columns[i]);
	for (size_t i = 0; lists && i < schema->column_count; i++)
		if (is_shown_list(&schema->columns[i]) && cells[i].list_length)
			print_list(screen, lists > 1 ? schema->columns[i].heading : NULL,
				   &cells[i]);
}

void grid_print_rows(struct screen *screen, const struct layout *layout,
		     const struct excerpt *excerpt)
{
	for (size_t row = 0; row < excerpt->rows; row++) {
		const struct cell *cells = table_row(excerpt->table, row);

		for (size_t i = 0; i < layout->count; i++) {
			const struct placed_column *placed = &layout->columns[i];
			struct spelling spelling;

			put_cell(screen, placed,
				 placed->index == LAYOUT_STAMP
					 ? excerpt->stamp
					 : spell_cell(&spelling, placed->column->type,
						      &cells[placed->index],
						      excerpt->time_decimals));
		}
		if (layout->count)
			screen_end_line(screen);
		print_lists(screen, layout->schema, cells);
	}
}
