#include "model/memory/map/residency.h"

static void add_stretch(struct residency *residency, uint64_t start, uint64_t end)
{
	for (unsigned i = 0; i < PAGE_SIZES; i++) {
		unsigned shift = SMALLEST_PAGE_SHIFT + i;
		bool shared = residency->last_address &&
			      (residency->last_address - 1) >> shift == start >> shift;

		residency->blocks[i] += ((end - 1) >> shift) - (start >> shift) + !shared;
	}
	residency->last_address = end;
}

static void add_listed(struct residency *residency, const struct page_run *run)
{
	uint64_t window = run->start - run->start % page_run_window_size(run);

	for (unsigned first, end = 0;
	     (first = page_bits_find(&run->resident, end, true)) < WINDOW_PAGES;) {
		end = page_bits_find(&run->resident, first, false);
		add_stretch(residency, window + ((uint64_t)first << run->page_shift),
			    window + ((uint64_t)end << run->page_shift));
	}
	residency->swapped_bytes += (uint64_t)page_bits_count(&run->swapped) << run->page_shift;
}

void residency_add(struct residency *residency, const struct page_tree *pages,
		   const struct range *range)
{
	struct page_run run;

	for (uint64_t at = range->start; page_tree_next(pages, at, range->end, &run);
	     at = run.end) {
		uint64_t bytes = page_run_resident_bytes(&run);

		residency->bytes += bytes;
		residency->bytes_by_entry_shift[run.entry_shift] += bytes;
		residency->huge_bytes += run.entry_shift > run.page_shift ? bytes : 0;
		if (run.state == PAGES_LISTED)
			add_listed(residency, &run);
		else
			add_stretch(residency, run.start, run.end);
	}
}

void residency_next_space(struct residency *residency)
{
	residency->last_address = 0;
}

struct residency residency_of(const struct page_tree *pages, const struct range *range)
{
	struct residency residency = { 0 };

	residency_add(&residency, pages, range);
	return residency;
}

uint64_t residency_entries(const struct residency *residency)
{
	uint64_t entries = 0;

	for (unsigned shift = 0; shift <= ENTRY_SHIFT_MAX; shift++)
		entries += residency->bytes_by_entry_shift[shift] >> shift;
	return entries;
}
