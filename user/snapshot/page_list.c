#include "snapshot/page_list.h"

#include <unistd.h>

#include "snapshot/pagemap.h"

/* The kernel holds the target's mmap lock for one page table at a time, whatever this is. */
#define BATCH_PAGES (4 * GROUP_FRAMES)
/* Higher swap types stand for markers and migrations on any kernel; none is in real use. */
#define MOST_SWAP_AREAS 23

/* A run's word is its length, above its kind and its enum run_flag bits. */
enum run_kind {
	KIND_ABSENT = 0 << 2,
	KIND_EXCLUSIVE = 1 << 2,
	KIND_UNKNOWN = 2 << 2, /* its frames are hidden */
	KIND_TICKETS = 3 << 2, /* a ticket follows for each page */
	KIND_GROUPS = 4 << 2,  /* a ticket follows for each GROUP_FRAMES pages */
};

#define KIND_MASK (7 << 2)
#define LENGTH_SHIFT 5
#define STYLE_MASK ((1U << LENGTH_SHIFT) - 1)
#define LONGEST_RUN (UINT32_MAX >> LENGTH_SHIFT)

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

/* Some kernels call the huge zero page a file's. */
static bool may_be_zero_page(uint32_t run_flags, uint32_t vma_flags)
{
	return !(run_flags & RUN_SWAPPED) && !(run_flags & RUN_FILE && vma_flags & VMA_FILE);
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

/* How many consecutive frames each ticket after a run's word stands for; 0 if none follows. */
static uint32_t frames_per_ticket(uint32_t word)
{
	return (word & KIND_MASK) == KIND_GROUPS ? GROUP_FRAMES
						 : (word & KIND_MASK) == KIND_TICKETS;
}

static inline void visit_frames(const struct page_list *list, struct frames *frames,
				void (*visit)(struct frame *frame))
{
	for (size_t at = 0; at < list->words.count;) {
		uint32_t word = list->words.items[at++];
		uint32_t span = frames_per_ticket(word);

		for (uint32_t left = span ? word >> LENGTH_SHIFT : 0; left; left -= span) {
			struct frame *first = frames_get(frames, list->words.items[at++]);

			for (uint32_t i = 0; i < span; i++)
				visit(first + i);
		}
	}
}

static void add_sharer(struct frame *frame)
{
	frame->sharers++;
}

static void remove_mapping(struct frame *frame)
{
	frame->map_count -= frame->map_count > 0;
}

void page_list_count(const struct page_list *list, struct frames *frames)
{
	visit_frames(list, frames, add_sharer);
}

void page_list_discount(const struct page_list *list, struct frames *frames)
{
	visit_frames(list, frames, remove_mapping);
}

/* Joins like pages into one event. */
struct run_sender {
	const struct event_sink *sink;
	struct event event;
	uint64_t page_size, address;
};

static void flush_run(const struct run_sender *sender)
{
	if (sender->event.snapshot_run.start < sender->event.snapshot_run.end)
		event_send(sender->sink, &sender->event);
}

static inline void send_pages(struct run_sender *sender, uint64_t pages, uint32_t flags,
			      struct frame frame)
{
	struct snapshot_run_event *run = &sender->event.snapshot_run;

	if (run->end != sender->address || run->flags != flags || run->sharers != frame.sharers ||
	    run->map_count != frame.map_count) {
		flush_run(sender);
		*run = (struct snapshot_run_event){ .start = sender->address,
						    .flags = flags,
						    .sharers = frame.sharers,
						    .map_count = frame.map_count };
	}
	run->end = sender->address += pages * sender->page_size;
}

static inline void send_frame(struct run_sender *sender, uint32_t flags, struct frame frame)
{
	/* The kernel's count is lower if a process has let go since, or shares a page table. */
	if (!(flags & RUN_SWAPPED))
		frame.map_count = MAX(frame.map_count, frame.sharers);
	if (frame.sharers)
		send_pages(sender, 1, flags, frame);
	else
		sender->address += sender->page_size;
}

void page_list_send(const struct page_list *list, const struct frames *frames,
		    const struct snapshot_mapping_event *mapping, const struct event *header,
		    const struct event_sink *sink)
{
	struct run_sender sender = { sink, *header, getpagesize(), mapping->start };
	uint64_t zero_pages = list->zero_pages;

	sender.event.type = EVENT_SNAPSHOT_RUN;
	for (size_t at = 0; at < list->words.count;) {
		uint32_t word = list->words.items[at++];
		uint32_t kind = word & KIND_MASK, flags = word & RUN_FLAGS;
		uint32_t pages = word >> LENGTH_SHIFT, span = frames_per_ticket(word);
		uint32_t skipped = kind == KIND_ABSENT ? pages : 0;

		if (kind == KIND_UNKNOWN && may_be_zero_page(flags, mapping->flags))
			zero_pages -= skipped = MIN(pages, zero_pages);
		sender.address += skipped * sender.page_size;
		pages -= skipped;
		for (; span && pages; pages -= span) {
			const struct frame *first = frames_get(frames, list->words.items[at++]);

			for (uint32_t i = 0; i < span; i++)
				send_frame(&sender, flags, first[i]);
		}
		if (pages)
			send_pages(&sender, pages, flags,
				   (struct frame){ .sharers = kind == KIND_EXCLUSIVE && frames,
						   .map_count = kind == KIND_EXCLUSIVE });
	}
	flush_run(&sender);
}
