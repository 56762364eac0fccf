#include "model/memory/pages/early_pages.h"

#include "base/macros.h"

/* The thread can be preempted between the two. */
#define LIFETIME_NS (500 * NS_PER_MS)

void early_pages_note(struct early_pages *early, uint64_t space, const struct page_run *pages,
		      uint64_t now_ns)
{
	early->newest = (early->newest + 1) % EARLY_RUNS;
	early->runs[early->newest] = (struct early_run){ space, now_ns + LIFETIME_NS, *pages };
}

static bool take_entry(struct page_run *pages, const struct fault_event *fault)
{
	unsigned page = (fault->address >> pages->page_shift) % WINDOW_PAGES;

	if (fault->address < pages->start || fault->address >= pages->end)
		return false;
	if (pages->state == PAGES_HUGE && fault->entry_shift == pages->entry_shift) {
		pages->end = pages->start;
		return true;
	}
	if (pages->state != PAGES_LISTED || fault->entry_shift != pages->page_shift ||
	    !page_bits_test(&pages->resident, page))
		return false;
	page_bits_clear(&pages->resident, page);
	return true;
}

bool early_pages_take(struct early_pages *early, uint64_t space, const struct fault_event *fault,
		      uint64_t now_ns)
{
	for (struct early_run *run = early->runs; run < early->runs + EARLY_RUNS; run++)
		if (run->space == space && now_ns < run->expires_ns &&
		    take_entry(&run->pages, fault))
			return true;
	return false;
}
