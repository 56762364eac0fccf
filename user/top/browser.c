#include "top/browser.h"

#include <inttypes.h>

#include "top/terminal.h"

#define KEY_DELETE 127
#define CONTROL(letter) ((letter) & 0x1f)

void browser_clear(struct browser *browser)
{
	ARRAY_FREE(&browser->listing.rows);
}

static struct page page_of(const struct screen_kind *kind, struct focus focus)
{
	if (focus.pid && kind->of_process)
		kind = kind->of_process;
	return (struct page){ .kind = kind, .focus = focus, .sort = kind->sort };
}

void browser_refresh(struct browser *browser, struct still *still)
{
	struct page *page = browser_page(browser);

	if (!page->kind)
		*page = page_of(numbered_screens[0], (struct focus){ 0 });
	browser->listing.table = still_table(still, page->kind, &page->focus);
	page_arrange(page, &browser->listing);
}

int browser_screen_number(const struct browser *browser)
{
	for (size_t depth = browser->depth; depth; depth--)
		for (int number = 0; number < NUMBERED_SCREENS; number++)
			if (browser->pages[depth].kind == numbered_screens[number] ||
			    browser->pages[depth].kind == numbered_screens[number]->of_process)
				return number;
	return 0;
}

/* A process that was opened stays in focus, until the user is back at the list of them. */
static void go_to_screen(struct browser *browser, int number)
{
	struct page *page = &browser->pages[1];
	struct focus focus = { .pid = browser->depth ? page->focus.pid : 0 };
	struct page next = page_of(numbered_screens[number], focus);

	if (focus.pid)
		memcpy(next.subject, page->subject, sizeof(next.subject));
	*page = next;
	browser->depth = number ? 1 : 0;
}

static void open_selected(struct browser *browser)
{
	struct page *page = browser_page(browser);

	if (!page->kind->opens || !browser->listing.rows.count)
		return;

	struct row row = listing_row(&browser->listing, page->selected);
	struct focus focus = { row_number_if_any(row, "pid"), row_number_if_any(row, "start"),
			       row_number_if_any(row, "stack") };
	struct page next = page_of(page->kind->opens, focus);

	if (row_has(row, "stack") && row_knows(row, "stack") && !focus.stack)
		return;
	if (focus.start)
		snprintf(next.subject, sizeof(next.subject), "%" PRIx64 " %s", focus.start,
			 basename(row_text(row, "name")));
	else if (!focus.stack && focus.pid)
		snprintf(next.subject, sizeof(next.subject), "%u %s", focus.pid,
			 row_text(row, "comm"));
	page_move(page, &browser->listing, 0);
	browser->pages[++browser->depth] = next;
}

static void go_back(struct browser *browser)
{
	struct page *page = browser_page(browser);

	if (*page->filter)
		*page->filter = '\0';
	else if (browser->depth)
		browser->depth--;
}

/* Returns false for a key that does not lead to another table. */
static bool navigate(struct browser *browser, int key)
{
	int step = key == '\t' ? 1 : NUMBERED_SCREENS - 1;

	if (key >= '1' && key < '1' + NUMBERED_SCREENS)
		go_to_screen(browser, key - '1');
	else if (key == '\t' || key == KEY_BTAB)
		go_to_screen(browser, (browser_screen_number(browser) + step) % NUMBERED_SCREENS);
	else if (key == '\r' || key == '\n' || key == KEY_ENTER)
		open_selected(browser);
	else if (key == KEY_ESCAPE || key == KEY_BACKSPACE || key == KEY_DELETE || key == '\b')
		go_back(browser);
	else
		return false;
	return true;
}

static void rearrange_from_top(struct browser *browser)
{
	struct page *page = browser_page(browser);

	page->selected = page->followed = 0;
	page_arrange(page, &browser->listing);
}

/* Goes round the fields that are on the screen. */
static void shift_sort(struct browser *browser, int step)
{
	struct page *page = browser_page(browser);
	int last = 0;

	while (page->kind->fields[last].width)
		last++;

	int shown = MIN(browser->fields_shown, last);
	int position = (MIN(page->sort, shown) + step + shown + 1) % (shown + 1);

	page->sort = position == shown ? last : position;
	page->reversed = false;
	rearrange_from_top(browser);
}

static void erase_last_character(char *text)
{
	size_t length = strlen(text);

	while (length && (text[--length] & 0xc0) == 0x80)
		continue;
	text[length] = '\0';
}

static void edit_filter(struct browser *browser, int key)
{
	char *filter = browser_page(browser)->filter;
	size_t length = strlen(filter);

	browser->typing_filter =
		key != KEY_ESCAPE && key != '\r' && key != '\n' && key != KEY_ENTER;
	if (key == KEY_ESCAPE || key == CONTROL('U'))
		*filter = '\0';
	else if (key == KEY_BACKSPACE || key == KEY_DELETE || key == '\b')
		erase_last_character(filter);
	else if (key >= ' ' && key <= UINT8_MAX && length < PAGE_TEXT_BYTES - 1)
		memcpy(&filter[length], (char[]){ (char)key, '\0' }, 2);
	rearrange_from_top(browser);
}

static ptrdiff_t rows_moved_by(const struct browser *browser, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -browser->rows_shown;
	case KEY_NPAGE:
		return browser->rows_shown;
	case KEY_HOME:
	case 'g':
		return -INT32_MAX;
	case KEY_END:
	case 'G':
		return INT32_MAX;
	default:
		return 0;
	}
}

void browser_press(struct browser *browser, struct still *still, int key)
{
	struct page *page = browser_page(browser);

	if (browser->showing_help) {
		browser->showing_help = false;
	} else if (browser->typing_filter) {
		edit_filter(browser, key);
	} else if (navigate(browser, key)) {
		browser_refresh(browser, still);
	} else if (rows_moved_by(browser, key)) {
		page_move(page, &browser->listing, rows_moved_by(browser, key));
	} else if (key == '<' || key == '>' || key == 's') {
		shift_sort(browser, key == '<' ? -1 : 1);
	} else if (key == 'r') {
		page->reversed = !page->reversed;
		rearrange_from_top(browser);
	} else {
		browser->typing_filter = key == '/';
		browser->showing_help = key == '?' || key == 'h' || key == KEY_F(1);
	}
}
