/* Which pages of an address space were given back and by whom, so that their return is noticed. */
#pragma once

#include "base/id_map.h"
#include "event/trace.h"
#include "model/memory/pages/page_run.h"
#include "model/stack/tally.h"

/* Each record covers one releaser's pages in one window. The oldest are forgotten. */
#define RELEASE_RECORDS_MAX 32768

struct releaser {
	struct stack_sample sample;
	unsigned agent; /* see creators.h */
};

/* Zeroed, it is empty. */
struct releases {
	struct id_map by_window;
	struct release_record *oldest;
	size_t count;
};

typedef void release_visitor(void *context, const struct releaser *releaser, uint64_t pages);

/* Leaves the set empty and usable. */
void releases_clear(struct releases *releases);

/* Notes that the resident pages of @run are given back, in place of any earlier note on them. */
void releases_mark(struct releases *releases, const struct page_run *run,
		   const struct releaser *releaser);
/*
 * Removes the notes on the resident pages of @run, and tells @visit, unless NULL, whose they were.
 */
void releases_take(struct releases *releases, const struct page_run *run, release_visitor *visit,
		   void *context);
/* The same for one page, by its number. False if it had no note. */
bool releases_take_page(struct releases *releases, uint64_t page, struct releaser *releaser);
/* The bytes of the resident pages of @run that @agent gave back. */
uint64_t releases_bytes_by(const struct releases *releases, const struct page_run *run,
			   unsigned agent);
/* Their releasers become unknown code. */
void releases_drop_stacks(struct releases *releases, const struct stack_set *dropped);
