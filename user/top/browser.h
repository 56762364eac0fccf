/* Where the user is among the screens, and what the keys do about that. */
#pragma once

#include "top/page.h"
#include "top/still.h"

/* Processes, mappings, stacks and frames. */
#define BROWSER_MAX_PAGES 4

/* A zeroed browser is at the first screen, once it has been refreshed. */
struct browser {
	struct page pages[BROWSER_MAX_PAGES]; /* each was opened from the one before */
	size_t depth;                         /* the index of the current one */
	struct listing listing;
	bool typing_filter, showing_help;
	/* As last drawn. */
	int rows_shown;
	int fields_shown; /* before the last, which is always shown */
};

void browser_clear(struct browser *browser);

static inline struct page *browser_page(struct browser *browser)
{
	return &browser->pages[browser->depth];
}

/* Call it whenever @still has changed. */
void browser_refresh(struct browser *browser, struct still *still);

/* Whether it wants all keys, and none is a command. */
static inline bool browser_is_modal(const struct browser *browser)
{
	return browser->typing_filter || browser->showing_help;
}

void browser_press(struct browser *browser, struct still *still, int key);
/* Among numbered_screens, the one that the user is in or came from. */
int browser_screen_number(const struct browser *browser);
