/* Counts the sharers of listed pages, and sends the pages as runs. */
#include <unistd.h>

#include "snapshot/page_list.h"
#include "snapshot/page_words.h"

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
