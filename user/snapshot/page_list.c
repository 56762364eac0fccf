#include "snapshot/page_list.h"

#include <unistd.h>

#include "host/pagemap.h"
#include "snapshot/page_words.h"

/* The kernel holds the target's mmap lock for one page table at a time, whatever this is. */
#define BATCH_PAGES (4 * GROUP_FRAMES)
/* Higher swap types stand for markers and migrations on any kernel; none is in real use. */
#define MOST_SWAP_AREAS 23

void page_list_clear(struct page_list *list)
{
	ARRAY_FREE(&list->words);
}

/* @style is a kind with flags, and @pages at most LONGEST_RUN. */
static inline void append(struct page_list *list, uint32_t style, uint32_t pages)
{
	uint32_t *last = list->words.count ? &list->words.items[list->last_run] : NULL;

	if (last && (*last & STYLE_MASK) == style &&
	    (*last >> LENGTH_SHIFT) + pages <= LONGEST_RUN) {
		*last += pages << LENGTH_SHIFT;
		return;
	}
	list->last_run = list->words.count;
	ARRAY_PUSH(&list->words, pages << LENGTH_SHIFT | style);
}

static void append_absent(struct page_list *list, uint64_t pages)
{
	for (; pages; pages -= MIN(pages, LONGEST_RUN))
		append(list, KIND_ABSENT, MIN(pages, LONGEST_RUN));
}

static void append_shared(struct page_list *list, struct frames *frames, uint32_t flags,
			  uint64_t identity)
{
	append(list, flags | (frames ? KIND_TICKETS : KIND_UNKNOWN), 1);
	if (frames)
		ARRAY_PUSH(&list->words, frames_note(frames, identity));
}

static uint32_t flags_of(uint64_t entry)
{
	return entry & PAGEMAP_FILE ? RUN_FILE : 0;
}

static void append_swapped(struct page_list *list, const struct page_source *source, uint64_t entry)
{
	uint64_t type = entry & ((1U << PAGEMAP_SWAP_TYPE_BITS) - 1);
	uint64_t offset = (entry & PAGEMAP_FRAME) >> PAGEMAP_SWAP_TYPE_BITS;

	if (!source->has_swap || entry & PAGEMAP_GUARD || type >= MOST_SWAP_AREAS) {
		append(list, KIND_ABSENT, 1);
		return;
	}
	append_shared(list, source->frames, RUN_SWAPPED, SWAP_IDENTITY | type << 55 | offset);
	list->certain++;
}

static inline void append_entry(struct page_list *list, const struct page_source *source,
				uint32_t vma_flags, uint64_t entry)
{
	if (!(entry & (PAGEMAP_PRESENT | PAGEMAP_SWAPPED))) {
		append(list, KIND_ABSENT, 1);
	} else if (!(entry & PAGEMAP_PRESENT)) {
		append_swapped(list, source, entry);
	} else if (entry & PAGEMAP_EXCLUSIVE) {
		append(list, KIND_EXCLUSIVE | flags_of(entry), 1);
		list->exclusive++;
		list->certain++;
	} else {
		append_shared(list, source->frames, flags_of(entry), entry & PAGEMAP_FRAME);
		list->not_exclusive++;
		++*(may_be_zero_page(flags_of(entry), vma_flags) ? &list->doubtful
								 : &list->certain);
	}
}

/*
 * Whether these may be one huge page. Its exclusive bit is not to be trusted: until Linux 6.11 the
 * first page spoke for all, and hugetlb page tables can themselves be shared.
 */
static bool is_whole_group(const uint64_t *entries)
{
	if (!(entries[0] & PAGEMAP_PRESENT) || (entries[0] & PAGEMAP_FRAME) % GROUP_FRAMES)
		return false;
	for (unsigned i = 1; i < GROUP_FRAMES; i++)
		if ((entries[i] | PAGEMAP_EXCLUSIVE) != ((entries[0] + i) | PAGEMAP_EXCLUSIVE))
			return false;
	return true;
}

static void append_batch(struct page_list *list, const struct page_source *source,
			 uint32_t vma_flags, const uint64_t *entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!source->frames || count - i < GROUP_FRAMES || !is_whole_group(&entries[i])) {
			append_entry(list, source, vma_flags, entries[i]);
			continue;
		}
		append(list, KIND_GROUPS | flags_of(entries[i]), GROUP_FRAMES);
		ARRAY_PUSH(&list->words,
			   frames_note_group(source->frames, entries[i] & PAGEMAP_FRAME));
		list->certain += entries[i] & PAGEMAP_EXCLUSIVE ? GROUP_FRAMES : 0;
		i += GROUP_FRAMES - 1;
	}
}

static bool ends_absent(const struct page_list *list)
{
	return !list->words.count || (list->words.items[list->last_run] & KIND_MASK) == KIND_ABSENT;
}

void page_list_read(struct page_list *list, const struct page_source *source,
		    const struct snapshot_mapping_event *mapping, uint64_t enough)
{
	uint64_t page_size = getpagesize(), batch_bytes = BATCH_PAGES * page_size;
	uint64_t entries[BATCH_PAGES];

	for (uint64_t at = mapping->start, end; at < mapping->end && list->certain < enough;
	     at = end) {
		if (source->can_search && ends_absent(list) && mapping->end - at > batch_bytes) {
			end = pagemap_skip_absent(source->pagemap, at, mapping->end);
			append_absent(list, (end - at) / page_size);
			at = end;
		}
		end = MIN(align_down(at, batch_bytes) + batch_bytes, mapping->end);

		size_t count = (end - at) / page_size;

		if (!pagemap_read(source->pagemap, at, entries, count))
			return;
		if (source->can_search && !source->frames && count)
			pagemap_clear_zero_pages(source->pagemap, at, entries, count);
		append_batch(list, source, mapping->flags, entries, count);
		source->heartbeat.beat(source->heartbeat.context);
	}
}
