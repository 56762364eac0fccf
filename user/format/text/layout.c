#include "format/text/layout.h"

#include <assert.h>
#include <string.h>

#include "format/text/spelling.h"
#include "text/screen.h"

#define WIDE_GAP 2
#define NARROW_GAP 1
#define CONTINUATION_INDENT 4
/* Text is shortened to the first of these before the gaps narrow, and to the second after. */
#define COMFORTABLE_TEXT_WIDTH 32
#define LEAST_TEXT_WIDTH 8
/* Such as "+1.23M". */
#define USUAL_NUMBER_WIDTH 6

static const struct column stamp_column = { NULL, "TIME", COLUMN_TIME };

static void add_column(struct layout *layout, const struct column *column, size_t index,
		       size_t width)
{
	assert(layout->count < LAYOUT_MAX_COLUMNS);
	layout->columns[layout->count++] = (struct placed_column){
		.column = column,
		.index = index,
		.width = MIN(MAX(width, screen_text_width(column->heading)), SCREEN_WIDTH),
	};
}

static size_t widest_cell(const struct excerpt *excerpt, size_t index)
{
	enum column_type type = excerpt->table->schema->columns[index].type;
	size_t widest = 0;

	for (size_t row = 0; row < excerpt->rows; row++) {
		struct spelling spelling;
		size_t width = screen_text_width(spell_cell(&spelling, type,
							    &table_row(excerpt->table, row)[index],
							    excerpt->time_decimals));

		widest = MAX(widest, width);
	}
	return widest;
}

static void measure(struct layout *layout, const struct excerpt *excerpt)
{
	const struct table_schema *schema = excerpt->table->schema;

	*layout = (struct layout){ .schema = schema };
	if (excerpt->stamp)
		add_column(layout, &stamp_column, LAYOUT_STAMP, strlen(excerpt->stamp));
	for (size_t i = 0; i < schema->column_count; i++)
		if (schema->columns[i].heading && schema->columns[i].type != COLUMN_LIST)
			add_column(layout, &schema->columns[i], i, widest_cell(excerpt, i));
}

static size_t total_width(const struct layout *layout, size_t gap)
{
	size_t total = 0;

	for (size_t i = 0; i < layout->count; i++)
		total += layout->columns[i].width + (i ? gap : 0);
	return total;
}

/* Narrows the widest text again and again, down to @least; returns whether the table then fits. */
static bool shorten_text(struct layout *layout, size_t gap, size_t least)
{
	for (size_t total = total_width(layout, gap); total > SCREEN_WIDTH; total--) {
		struct placed_column *widest = NULL;

		for (size_t i = 0; i < layout->count; i++) {
			struct placed_column *placed = &layout->columns[i];

			if (column_is_text(placed->column) &&
			    placed->width > (widest ? widest->width : least))
				widest = placed;
		}
		if (!widest)
			return false;
		widest->width--;
	}
	return true;
}

/* Spends spare room on numbers that may grow, so that headings need not be printed again. */
static void leave_room(struct layout *layout, size_t gap)
{
	for (size_t width = 1; width <= USUAL_NUMBER_WIDTH; width++) {
		for (size_t i = 0; i < layout->count; i++) {
			struct placed_column *placed = &layout->columns[i];

			if (!column_is_text(placed->column) && placed->column->type != COLUMN_ID &&
			    placed->width < width && total_width(layout, gap) < SCREEN_WIDTH)
				placed->width++;
		}
	}
}

static void place(struct layout *layout, size_t gap)
{
	size_t next = 0;

	for (size_t i = 0; i < layout->count; i++) {
		struct placed_column *placed = &layout->columns[i];

		if (next + placed->width > SCREEN_WIDTH)
			next = CONTINUATION_INDENT;
		placed->start = next;
		next += placed->width + gap;
	}
}

static bool fits_within(const struct layout *layout, const struct layout *previous)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i].width > previous->columns[i].width)
			return false;
	return true;
}

/* Returns the gap to leave between columns. */
static size_t squeeze(struct layout *layout)
{
	struct layout trial = *layout;

	if (shorten_text(&trial, WIDE_GAP, COMFORTABLE_TEXT_WIDTH)) {
		*layout = trial;
		return WIDE_GAP;
	}
	trial = *layout;
	if (shorten_text(&trial, NARROW_GAP, LEAST_TEXT_WIDTH)) {
		*layout = trial;
		return NARROW_GAP;
	}
	/* The rows take several lines whatever is done, so text may as well be legible. */
	shorten_text(layout, WIDE_GAP, COMFORTABLE_TEXT_WIDTH);
	return WIDE_GAP;
}

void layout_fit(struct layout *layout, const struct excerpt *excerpt, const struct layout *previous)
{
	measure(layout, excerpt);
	if (previous && previous->schema == layout->schema && previous->count == layout->count) {
		struct layout squeezed = *layout;

		squeeze(&squeezed);
		if (fits_within(&squeezed, previous)) {
			*layout = *previous;
			return;
		}
		for (size_t i = 0; i < layout->count; i++)
			squeezed.columns[i].width =
				MAX(layout->columns[i].width, previous->columns[i].width);
		if (shorten_text(&squeezed, NARROW_GAP, COMFORTABLE_TEXT_WIDTH))
			*layout = squeezed;
	}

	size_t gap = squeeze(layout);

	if (excerpt->continuing)
		leave_room(layout, gap);
	place(layout, gap);
}

bool layout_equal(const struct layout *a, const struct layout *b)
{
	return a->schema == b->schema && a->count == b->count &&
	       memcmp(a->columns, b->columns, a->count * sizeof(*a->columns)) == 0;
}
