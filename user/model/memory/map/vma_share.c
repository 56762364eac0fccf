#include "model/memory/map/vma_share.h"

/* Bounds the cost of a split in a VMA that thousands of mappings have merged into. */
#define MAX_CREATORS_CHECKED 64

/* Whether all of [@start, @end) is known to have been mapped after counting started. */
static bool is_new(const struct space *space, uint64_t start, uint64_t end)
{
	const struct creator *at = range_tree_first(&space->creators, start, end);

	for (unsigned seen = 0; at && seen < MAX_CREATORS_CHECKED; seen++) {
		if (at->range.start > start || at->creation.time_ns <= space->counting_since_ns)
			return false;
		start = at->range.end;
		at = range_tree_next(&at->range, end);
	}
	return start >= end;
}

static uint64_t scaled(uint64_t value, uint64_t part, uint64_t whole)
{
	return value && part ? (unsigned __int128)value * part / whole : 0;
}

/*
 * What a part with @bytes resident takes of a counter, if it is new and the rest of @vma is not:
 * nothing of the start, and of the growth no more than accounts for its pages. By size alone, the
 * buffers that merge with an old VMA and go again would make it seem to grow.
 */
static uint64_t share_of_newcomer(const struct space *space, const struct vma *vma,
				  enum vma_counter counter, uint64_t bytes, uint64_t resident)
{
	uint64_t grown = saturating_subtract(resident, vma->counters[VMA_START_BYTES]);
	uint64_t most = counter < VMA_START_BYTES ? bytes >> space->pages.page_shift : bytes;

	if (counter == VMA_START_BYTES)
		return 0;
	return MIN(scaled(vma->counters[counter], bytes, MAX(grown, bytes)), most);
}

void vma_take_share(const struct space *space, struct vma *vma, uint64_t start, uint64_t end,
		    uint64_t share[VMA_COUNTERS])
{
	static const uint64_t none[VMA_COUNTERS];
	const struct page_tree *pages = space_pages_of(space, vma);

	if (memcmp(vma->counters, none, sizeof(none)) == 0) {
		memcpy(share, none, sizeof(none));
		return;
	}

	uint64_t resident = page_tree_resident_in(pages, vma->range.start, vma->range.end);
	uint64_t part = resident ? page_tree_resident_in(pages, start, end) : end - start;
	uint64_t whole = resident ? resident : range_length(&vma->range);
	bool has_past = resident && vma->counters[VMA_START_BYTES];
	bool part_is_new = has_past && is_new(space, start, end);
	bool rest_is_new = has_past && is_new(space, vma->range.start, start) &&
			   is_new(space, end, vma->range.end);

	for (enum vma_counter i = 0; i < VMA_COUNTERS; i++)
		if (part_is_new == rest_is_new)
			share[i] = scaled(vma->counters[i], part, whole);
		else if (part_is_new)
			share[i] = share_of_newcomer(space, vma, i, part, whole);
		else
			share[i] = vma->counters[i] -
				   share_of_newcomer(space, vma, i, whole - part, whole);
	for (enum vma_counter i = 0; i < VMA_COUNTERS; i++)
		vma->counters[i] -= share[i];
}
