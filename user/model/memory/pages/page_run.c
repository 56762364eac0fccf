#include "model/memory/pages/page_run.h"

#include <string.h>

#include "base/macros.h"

void page_bits_add(struct page_bits *bits, const struct page_bits *more)
{
	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		bits->words[i] |= more->words[i];
}

void page_bits_remove(struct page_bits *bits, const struct page_bits *unwanted)
{
	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		bits->words[i] &= ~unwanted->words[i];
}

void page_bits_keep(struct page_bits *bits, const struct page_bits *wanted)
{
	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		bits->words[i] &= wanted->words[i];
}

bool page_bits_empty(const struct page_bits *bits)
{
	uint64_t any = 0;

	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		any |= bits->words[i];
	return !any;
}

unsigned page_bits_count(const struct page_bits *bits)
{
	unsigned count = 0;

	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		if (bits->words[i])
			count += __builtin_popcountll(bits->words[i]);
	return count;
}

/* The bits from @page up to @end, or up to the end of its word. */
static uint64_t word_mask(unsigned page, unsigned end)
{
	return UINT64_MAX >> (64 - (MIN(end, (page | 63) + 1) - page)) << page % 64;
}

unsigned page_bits_count_between(const struct page_bits *bits, unsigned first, unsigned end)
{
	unsigned count = 0;

	for (unsigned page = first; page < end; page = (page | 63) + 1)
		count += __builtin_popcountll(bits->words[page / 64] & word_mask(page, end));
	return count;
}

unsigned page_bits_find(const struct page_bits *bits, unsigned page, bool value)
{
	for (; page < WINDOW_PAGES; page = (page | 63) + 1) {
		uint64_t word = value ? bits->words[page / 64] : ~bits->words[page / 64];

		if (word >> page % 64)
			return page + __builtin_ctzll(word >> page % 64);
	}
	return WINDOW_PAGES;
}

struct page_bits page_bits_rotate(const struct page_bits *bits, unsigned pages)
{
	struct page_bits rotated = { 0 };

	for (unsigned i = 0; i < WINDOW_WORDS; i++) {
		unsigned to = i + pages / 64;

		rotated.words[to % WINDOW_WORDS] |= bits->words[i] << pages % 64;
		if (pages % 64)
			rotated.words[(to + 1) % WINDOW_WORDS] |=
				bits->words[i] >> (64 - pages % 64);
	}
	return rotated;
}

struct page_bits page_run_span(const struct page_run *run)
{
	unsigned first = (run->start >> run->page_shift) % WINDOW_PAGES;
	unsigned end = first + ((run->end - run->start) >> run->page_shift);
	struct page_bits span = { 0 };

	for (unsigned page = first; page < end; page = (page | 63) + 1)
		span.words[page / 64] = word_mask(page, end);
	return span;
}

static void clear_bits_outside(struct page_run *run)
{
	struct page_bits span = page_run_span(run);

	page_bits_keep(&run->resident, &span);
	page_bits_keep(&run->swapped, &span);
}

struct page_run page_run_from_event(const struct pages_event *event, unsigned page_shift)
{
	bool huge = event->state == PAGES_HUGE && event->entry_shift > page_shift &&
		    event->entry_shift <= ENTRY_SHIFT_MAX;
	struct page_run run = { .state = event->state,
				.page_shift = page_shift,
				.entry_shift = huge ? event->entry_shift : page_shift };
	uint64_t unit = UINT64_C(1) << run.entry_shift;

	if (event->start >= MIN(event->end, ADDRESS_LIMIT))
		return run;
	run.start = align_down(event->start, unit);
	run.end = align_up(MIN(event->end, ADDRESS_LIMIT), unit);
	if (run.state == PAGES_LISTED) {
		run.end = MIN(run.end, align_up(run.start + 1, page_run_window_size(&run)));
		memcpy(&run.resident, event->resident, sizeof(run.resident));
		memcpy(&run.swapped, event->swapped, sizeof(run.swapped));
		page_bits_remove(&run.swapped, &run.resident);
		clear_bits_outside(&run);
	}
	return run;
}

struct page_run page_run_clip(const struct page_run *run, uint64_t start, uint64_t end)
{
	struct page_run part = *run;

	part.start = MAX(run->start, start);
	part.end = MIN(run->end, end);
	if (part.state == PAGES_LISTED && (part.start != run->start || part.end != run->end))
		clear_bits_outside(&part);
	return part;
}

struct page_run page_run_window(const struct page_run *run, uint64_t start)
{
	struct page_run part =
		page_run_clip(run, start, align_up(start + 1, page_run_window_size(run)));

	if (part.state == PAGES_HUGE)
		part.resident = page_run_span(&part);
	part.state = PAGES_LISTED;
	return part;
}

uint64_t page_run_resident_bytes(const struct page_run *run)
{
	if (run->state == PAGES_LISTED)
		return (uint64_t)page_bits_count(&run->resident) << run->page_shift;
	return run->state == PAGES_HUGE ? run->end - run->start : 0;
}
