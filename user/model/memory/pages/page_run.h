/* The state of a stretch of pages: how the page tree is read and written. */
#pragma once

#include <stdbool.h>

#include "event/memory.h"

#define WINDOW_SHIFT 9
#define ENTRY_SHIFT_MAX 42 /* no hardware has larger entries */

/* Bit n is page n of a window. */
struct page_bits {
	uint64_t words[WINDOW_WORDS];
};

/*
 * Like a pages_event, except that PAGES_HUGE means any wholly resident stretch: its entry_shift may
 * be that of a base page.
 */
struct page_run {
	uint64_t start, end;
	enum page_state state;
	unsigned page_shift, entry_shift;
	struct page_bits resident, swapped; /* with PAGES_LISTED; 0 outside the range */
};

static inline bool page_bits_test(const struct page_bits *bits, unsigned page)
{
	return bits->words[page / 64] >> page % 64 & 1;
}

static inline void page_bits_set(struct page_bits *bits, unsigned page)
{
	bits->words[page / 64] |= UINT64_C(1) << page % 64;
}

static inline void page_bits_clear(struct page_bits *bits, unsigned page)
{
	bits->words[page / 64] &= ~(UINT64_C(1) << page % 64);
}

void page_bits_add(struct page_bits *bits, const struct page_bits *more);
void page_bits_remove(struct page_bits *bits, const struct page_bits *unwanted);
void page_bits_keep(struct page_bits *bits, const struct page_bits *wanted);
bool page_bits_empty(const struct page_bits *bits);
unsigned page_bits_count(const struct page_bits *bits);
unsigned page_bits_count_between(const struct page_bits *bits, unsigned first, unsigned end);
/* The first page from @page on whose bit is @value, or WINDOW_PAGES. */
unsigned page_bits_find(const struct page_bits *bits, unsigned page, bool value);
/* Page n becomes page (n + @pages) % WINDOW_PAGES. */
struct page_bits page_bits_rotate(const struct page_bits *bits, unsigned pages);

static inline uint64_t page_run_window_size(const struct page_run *run)
{
	return (uint64_t)WINDOW_PAGES << run->page_shift;
}

/* Widens the range to whole pages or entries, and keeps it below ADDRESS_LIMIT. */
struct page_run page_run_from_event(const struct pages_event *event, unsigned page_shift);
/* The part of @run inside [@start, @end), which must overlap it. */
struct page_run page_run_clip(const struct page_run *run, uint64_t start, uint64_t end);
/* The part of @run from @start to the end of that window, as PAGES_LISTED. */
struct page_run page_run_window(const struct page_run *run, uint64_t start);
/* The pages of its window that a run within one window spans. */
struct page_bits page_run_span(const struct page_run *run);
uint64_t page_run_resident_bytes(const struct page_run *run);
