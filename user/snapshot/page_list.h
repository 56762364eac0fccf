/*
 * The pages of a mapping, kept from when they are read until their sharers have been counted: four
 * bytes for each run of like pages, and four more for each page that may be shared.
 */
#pragma once

#include "event/event.h"
#include "snapshot/frames.h"

/* Called after each few thousand pages. */
struct heartbeat {
	void (*beat)(void *context);
	void *context;
};

struct page_source {
	int pagemap;
	struct frames *frames; /* NULL if they are hidden */
	bool can_search;
	bool has_swap; /* otherwise an entry that looks swapped is some marker of the kernel's */
	struct heartbeat heartbeat;
};

/* A zeroed one is empty. */
struct page_list {
	ARRAY(uint32_t) words;
	size_t last_run; /* its place in the words */
	/* Of present pages. Without frames, the doubtful ones may be the zero page. */
	uint64_t exclusive, not_exclusive, doubtful;
	uint64_t certain;    /* present or swapped pages that smaps is sure to count */
	uint64_t zero_pages; /* for the caller to set: so many doubtful ones are not sent */
};

/* Stops early at @enough certain pages, or if the address space is gone. */
void page_list_read(struct page_list *list, const struct page_source *source,
		    const struct snapshot_mapping_event *mapping, uint64_t enough);
void page_list_clear(struct page_list *list);

/* Adds its pages to the frames' sharers. */
void page_list_count(const struct page_list *list, struct frames *frames);
/* Takes its pages off the frames' map counts. */
void page_list_discount(const struct page_list *list, struct frames *frames);

/* Sends the runs, as copies of @header. */
void page_list_send(const struct page_list *list, const struct frames *frames,
		    const struct snapshot_mapping_event *mapping, const struct event *header,
		    const struct event_sink *sink);
