#include "top/draw.h"

#include <curses.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "format/format.h"
#include "format/text/layout.h"
#include "format/text/spelling.h"
#include "top/paint.h"

enum line {
	LINE_STATUS,
	LINE_TOTALS,
	LINE_SCREENS,
	LINE_SUBJECT,
	LINE_HEADINGS,
	LINE_FIRST_ROW,
};

#define LEAST_COLUMNS 40
#define LEAST_LINES (LINE_FIRST_ROW + 2)
#define TIME_BAR_WIDTH 24
/* What the last field must be left with. */
#define NAME_WIDTH 13
#define PATH_WIDTH 24

static const char *const help[] = {
	"1 to 9, Tab      screens; after Enter on a process, most show only that one",
	"Up, Down         move the cursor; also j, k, PgUp, PgDn, Home, End",
	"Enter            open: process > mappings > stacks > frames",
	"Esc, Backspace   clear the filter, or go back",
	"< >              sort by another column;  r  reverse the order",
	"/                filter by name, pid or address",
	"Space            pause or resume; the trace itself goes on",
	"q                quit",
	"",
	"In a log:",
	"Left, Right      one interval back or forward;  [ ]  a tenth of the log",
	"b  e  m          the beginning, the end, the moment of most resident memory",
	"Space            play or stop",
	"",
	"CHANGE and the rates are those of the last interval, or at the end those of",
	"the whole trace. All other counts run from the start. - means unknown.",
};

static void paint_format(const char *format, ...) PRINTF_LIKE(1, 2);

static void paint_format(const char *format, ...)
{
	char text[4 * PAGE_TEXT_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	paint_text(text);
}

static void begin_line(int line, attr_t style)
{
	move(line, 0);
	clrtoeol();
	attrset(style);
}

static void paint_status(const struct status *status)
{
	char bar[TIME_BAR_WIDTH + 1] = "";

	begin_line(LINE_STATUS, A_BOLD);
	paint_format("vmbpf top  %-8s ", status->activity);
	attrset(A_NORMAL);
	paint_format("%.2fs", (double)status->time_ns / NS_PER_SECOND);
	if (!status->end_ns)
		return;
	memset(bar, '-', TIME_BAR_WIDTH);
	memset(bar, '#',
	       (size_t)(MIN((double)status->time_ns / (double)status->end_ns, 1) * TIME_BAR_WIDTH));
	paint_format(" of %.2fs  [%s]", (double)status->end_ns / NS_PER_SECOND, bar);
}

static void paint_totals(const struct report *overview)
{
	uint64_t processes = 0, resident_bytes = 0;
	bool has_sizes = false;

	TABLE_FOR_EACH_ROW(row, report_find_table(overview, "summary")) {
		if (row_number(row, "exited") || row_number(row, "processes") > 1)
			continue;
		processes++;
		resident_bytes += row_number(row, "rss_bytes");
		has_sizes |= row_knows(row, "rss_bytes");
	}
	begin_line(LINE_TOTALS, A_NORMAL);
	paint_format("%s process%s running, ", units_count(processes).text,
		     processes == 1 ? "" : "es");
	if (has_sizes)
		paint_format("%s resident, ", units_bytes(resident_bytes).text);
	TABLE_FOR_EACH_ROW(row, report_find_table(overview, "health")) {
		uint64_t lost = row_number(row, "lost_events");

		paint_format("%s events, ", units_count(row_number(row, "events")).text);
		attrset(lost ? A_BOLD | A_REVERSE : A_NORMAL);
		paint_format("%s lost", lost ? units_count(lost).text : "none");
	}
}

static void paint_screens(const struct browser *browser)
{
	begin_line(LINE_SCREENS, A_NORMAL);
	for (int number = 0; number < NUMBERED_SCREENS; number++) {
		bool is_current = number == browser_screen_number(browser);

		attrset(is_current ? A_BOLD : A_NORMAL);
		paint_format(is_current ? "[%d %s]" : " %d %s", number + 1,
			     numbered_screens[number]->short_title
				     ?: numbered_screens[number]->title);
	}
}

static void paint_subject(struct browser *browser)
{
	const struct page *page = browser_page(browser);
	bool is_narrowed = format_has_key(browser->listing.table->schema, "pid");
	size_t count = browser->listing.rows.count;
	const char *before = " of ";

	begin_line(LINE_SUBJECT, A_BOLD);
	paint_text(page->kind->title);
	for (size_t depth = 1; is_narrowed && depth <= browser->depth; depth++) {
		if (!*browser->pages[depth].subject)
			continue;
		paint_format("%s%s", before, browser->pages[depth].subject);
		before = " > ";
	}
	if (!is_narrowed && page->focus.pid && !page->focus.stack)
		paint_text(" of all processes");
	attrset(A_NORMAL);
	paint_format("  %zu/%zu", count ? page->selected + 1 : 0, count);
	if (*page->filter)
		paint_format(" with \"%s\"", page->filter);
}

/* How many fields there is room for before the last one, which it returns too. */
static int count_fields(const struct page *page, const struct listing *listing,
			const struct field **last)
{
	const struct field *fields = page->kind->fields;
	int count = 0;

	for (*last = fields; (*last)->width;)
		++*last;

	int room = COLS - 1 -
		   (listing_column(listing, *last)->type == COLUMN_PATH ? PATH_WIDTH : NAME_WIDTH);

	while (fields[count].width && (room -= fields[count].width + 1) >= 0)
		count++;
	return count;
}

/* Paints the headings if @row is NULL. */
static void paint_cell(const struct page *page, const struct listing *listing,
		       const struct field *field, const struct row *row)
{
	const struct column *column = listing_column(listing, field);
	enum fit fit = column_is_text(column) ? FIT_LEFT : FIT_RIGHT;
	int width = field->width ?: COLS;

	if (row) {
		struct cell cell = row_cell(*row, field->key);
		struct spelling spelling;
		const char *text = spell_cell(&spelling, column->type, &cell, 1);
		AUTO_FREE char *marked = !field->width && row_number_if_any(*row, "exited")
						 ? xasprintf("%s (exited)", text)
						 : NULL;

		paint_field(marked ?: text, width, column->type == COLUMN_PATH ? FIT_END : fit);
	} else {
		bool is_sorted = field == &page->kind->fields[page->sort];
		const char *arrow = page_descends(page, listing) ? paint_symbol("▼", "v")
								 : paint_symbol("▲", "^");
		AUTO_FREE char *heading = xasprintf("%s%s", field->heading, is_sorted ? arrow : "");

		paint_field(heading, width, fit);
	}
	paint_text(" ");
}

static void paint_row(struct browser *browser, const struct row *row)
{
	const struct page *page = browser_page(browser);
	const struct field *last;

	browser->fields_shown = count_fields(page, &browser->listing, &last);
	for (int i = 0; i < browser->fields_shown; i++)
		paint_cell(page, &browser->listing, &page->kind->fields[i], row);
	paint_cell(page, &browser->listing, last, row);
}

static void paint_listing(struct browser *browser)
{
	const struct listing *listing = &browser->listing;
	struct page *page = browser_page(browser);
	size_t room = browser->rows_shown = LINES - LINE_FIRST_ROW - 1;
	size_t count = listing->rows.count;

	page->first_shown = MIN(page->first_shown, MIN(page->selected, MAX(count, room) - room));
	page->first_shown = MAX(page->first_shown + room, page->selected + 1) - room;
	begin_line(LINE_HEADINGS, A_UNDERLINE);
	paint_row(browser, NULL);
	for (size_t i = 0, at = page->first_shown; i < room && at < count; i++, at++) {
		struct row row = listing_row(listing, at);

		begin_line(LINE_FIRST_ROW + (int)i, at == page->selected ? A_REVERSE : A_NORMAL);
		paint_row(browser, &row);
	}
	if (count)
		return;
	begin_line(LINE_FIRST_ROW, A_NORMAL);
	paint_text(listing->table->notes.count && !table_row_count(listing->table)
			   ? listing->table->notes.items[0]
			   : "None.");
}

static void paint_help(void)
{
	for (int i = 0; i < (int)ARRAY_SIZE(help) && LINE_SUBJECT + i < LINES - 1; i++) {
		begin_line(LINE_SUBJECT + i, A_NORMAL);
		paint_text(help[i]);
	}
}

static void paint_keys(struct browser *browser, const struct status *status)
{
	begin_line(LINES - 1, browser->typing_filter ? A_BOLD : A_NORMAL);
	if (browser->showing_help)
		paint_text("Press any key to go back.");
	else if (browser->typing_filter)
		paint_format("Filter: %s_", browser_page(browser)->filter);
	else
		paint_format("? help  q quit  Enter open  Esc back  < > sort  / filter  %s",
			     status->in_file ? "Left/Right time" : "Space pause");
}

void draw_all(struct browser *browser, const struct still *still, const struct status *status)
{
	erase();
	if (COLS < LEAST_COLUMNS || LINES < LEAST_LINES) {
		begin_line(0, A_NORMAL);
		paint_text("Too small; q quits");
		refresh();
		return;
	}
	paint_status(status);
	paint_totals(&still->overview);
	if (browser->showing_help) {
		paint_help();
	} else {
		paint_screens(browser);
		paint_subject(browser);
		paint_listing(browser);
	}
	paint_keys(browser, status);
	refresh();
}

void draw_status(const struct status *status)
{
	paint_status(status);
	refresh();
}
