#include "model/memory/map/claiming.h"

#include <string.h>

#include "base/macros.h"

/* No processor has larger entries, so a longer run is no real one and not worth the time. */
#define LONGEST_RUN (16 * GIB)

static void claim_for_file(struct space *space, const struct vma *vma, uint64_t window,
			   const struct page_bits *pages)
{
	unsigned shift = space->pages.page_shift;
	uint64_t index =
		window * WINDOW_PAGES - (vma->range.start >> shift) + (vma->offset >> shift);

	/* The bias keeps the index of a window that starts before the file from wrapping around. */
	if (vma->flags & VMA_FILE && !(vma->flags & VMA_HUGETLB) && !page_bits_empty(pages))
		claims_add(&space->claims, window, *pages,
			   (struct page_identity){ hash_combine(hash_u64(vma->inode), vma->device),
						   index + WINDOW_PAGES, true });
}

bool claiming_next_window(const struct space *space, uint64_t end, struct page_run *part)
{
	struct page_run run = { .end = part->end };

	do
		if (!page_tree_next(&space->pages, run.end, end, &run))
			return false;
	while (run.end - run.start > LONGEST_RUN);
	*part = page_run_window(&run, run.start);
	return true;
}

static void follow_window(struct space *space, const struct vma *vma, const struct page_run *new)
{
	uint64_t window = window_number(space, new->start);
	struct page_bits gone = page_tree_window(&space->pages, new->start, new->end).resident;
	struct page_bits come = new->resident;

	page_bits_remove(&come, &gone);
	page_bits_remove(&gone, &new->resident);
	claims_drop(&space->claims, window, &gone);
	claim_for_file(space, vma, window, &come);
}

void claiming_follow_run(struct space *space, const struct vma *vma, const struct page_run *run)
{
	struct page_run part = { .end = run->start };

	if (run->state == PAGES_ABSENT) {
		while (claiming_next_window(space, run->end, &part))
			claims_drop(&space->claims, window_number(space, part.start),
				    &part.resident);
		return;
	}
	while (part.end < run->end && run->end - run->start <= LONGEST_RUN) {
		part = page_run_window(run, part.end);
		follow_window(space, vma, &part);
	}
}

static struct page_bits only_page(const struct space *space, uint64_t address)
{
	struct page_bits page = { 0 };

	page_bits_set(&page, (address >> space->pages.page_shift) % WINDOW_PAGES);
	return page;
}

void claiming_follow_touch(struct space *space, const struct vma *vma, uint64_t address)
{
	struct page_bits page = only_page(space, address);

	claim_for_file(space, vma, window_number(space, address), &page);
}

bool claiming_follow_copy(struct space *space, uint64_t address)
{
	struct page_bits page = only_page(space, address);
	uint64_t repeats = space->commons->sharing.repeats;

	claims_drop(&space->claims, window_number(space, address), &page);
	return space->commons->sharing.repeats < repeats;
}

void claiming_follow_transfer(struct space *space, const struct vma *vma, struct space *parent)
{
	for (struct page_run part = { .end = vma->range.start };
	     claiming_next_window(space, vma->range.end, &part);)
		if (parent)
			claims_inherit(&space->claims, &parent->claims,
				       window_number(space, part.start), &part.resident);
		else
			claim_for_file(space, vma, window_number(space, part.start),
				       &part.resident);
}

void claiming_apply(struct space *space, const struct shared_pages_event *event)
{
	uint64_t size = (uint64_t)WINDOW_PAGES << space->pages.page_shift;
	uint64_t start = align_down(MIN(event->window, ADDRESS_LIMIT - 1), size);
	struct page_run known = page_tree_window(&space->pages, start, start + size);
	uint64_t window = window_number(space, start);
	struct page_bits pages;

	memcpy(pages.words, event->pages, sizeof(pages.words));
	page_bits_keep(&pages, &known.resident);
	if (event->version)
		claims_add(&space->claims, window, pages,
			   (struct page_identity){ hash_u64(event->version), window * WINDOW_PAGES,
						   false });
	else
		claims_drop(&space->claims, window, &pages);
}
