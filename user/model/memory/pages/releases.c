#include "model/memory/pages/releases.h"

#include <utlist.h>

/* No page is in two records. */
struct release_record {
	uint64_t window;
	struct release_record *sibling;     /* in the same window */
	struct release_record *prev, *next; /* by age */
	struct releaser releaser;
	struct page_bits pages;
};

void releases_clear(struct releases *releases)
{
	for (struct release_record *record = releases->oldest, *next; record; record = next) {
		next = record->next;
		free(record);
	}
	id_map_clear(&releases->by_window, NULL);
	*releases = (struct releases){ 0 };
}

static void forget(struct releases *releases, struct release_record *record)
{
	struct release_record *first = id_map_get(&releases->by_window, record->window);

	LL_DELETE2(first, record, sibling);
	if (first)
		id_map_put(&releases->by_window, record->window, first);
	else
		id_map_remove(&releases->by_window, record->window);
	DL_DELETE(releases->oldest, record);
	releases->count--;
	free(record);
}

/* Where to stop in a run, which may be vast: no more windows than could be remembered. */
static uint64_t reach(const struct page_run *run)
{
	return run->start +
	       MIN(run->end - run->start, RELEASE_RECORDS_MAX * page_run_window_size(run));
}

static uint64_t window_of(const struct page_run *run)
{
	return run->start >> run->page_shift >> WINDOW_SHIFT;
}

static void take_window(struct releases *releases, const struct page_run *part,
			release_visitor *visit, void *context)
{
	struct release_record *record = id_map_get(&releases->by_window, window_of(part));

	for (struct release_record *sibling; record; record = sibling) {
		struct page_bits taken = record->pages;

		sibling = record->sibling;
		page_bits_keep(&taken, &part->resident);
		if (page_bits_empty(&taken))
			continue;
		if (visit)
			visit(context, &record->releaser, page_bits_count(&taken));
		page_bits_remove(&record->pages, &taken);
		if (page_bits_empty(&record->pages))
			forget(releases, record);
	}
}

static void mark_window(struct releases *releases, const struct page_run *part,
			const struct releaser *releaser)
{
	struct release_record *record = id_map_get(&releases->by_window, window_of(part));

	while (record && (record->releaser.sample.stack != releaser->sample.stack ||
			  record->releaser.agent != releaser->agent))
		record = record->sibling;
	if (!record) {
		record = NEW(struct release_record);
		record->window = window_of(part);
		record->sibling = id_map_put(&releases->by_window, record->window, record);
		DL_APPEND(releases->oldest, record);
		releases->count++;
	}
	record->releaser = *releaser;
	page_bits_add(&record->pages, &part->resident);
	if (releases->count > RELEASE_RECORDS_MAX)
		forget(releases, releases->oldest);
}

void releases_mark(struct releases *releases, const struct page_run *run,
		   const struct releaser *releaser)
{
	for (uint64_t at = run->start; at < reach(run);) {
		struct page_run part = page_run_window(run, at);

		if (!page_bits_empty(&part.resident)) {
			take_window(releases, &part, NULL, NULL);
			mark_window(releases, &part, releaser);
		}
		at = part.end;
	}
}

void releases_take(struct releases *releases, const struct page_run *run, release_visitor *visit,
		   void *context)
{
	for (uint64_t at = run->start; releases->count && at < reach(run);) {
		struct page_run part = page_run_window(run, at);

		take_window(releases, &part, visit, context);
		at = part.end;
	}
}

bool releases_take_page(struct releases *releases, uint64_t page, struct releaser *releaser)
{
	struct release_record *record = id_map_get(&releases->by_window, page >> WINDOW_SHIFT);
	unsigned bit = page % WINDOW_PAGES;

	while (record && !page_bits_test(&record->pages, bit))
		record = record->sibling;
	if (!record)
		return false;
	*releaser = record->releaser;
	page_bits_clear(&record->pages, bit);
	if (!record->pages.words[bit / 64] && page_bits_empty(&record->pages))
		forget(releases, record);
	return true;
}

uint64_t releases_bytes_by(const struct releases *releases, const struct page_run *run,
			   unsigned agent)
{
	uint64_t pages = 0;

	for (uint64_t at = run->start; releases->count && at < reach(run);) {
		struct page_run part = page_run_window(run, at);
		const struct release_record *record =
			id_map_get(&releases->by_window, window_of(&part));

		for (; record; record = record->sibling) {
			struct page_bits common = record->pages;

			page_bits_keep(&common, &part.resident);
			pages += record->releaser.agent == agent ? page_bits_count(&common) : 0;
		}
		at = part.end;
	}
	return pages << run->page_shift;
}

void releases_drop_stacks(struct releases *releases, const struct stack_set *dropped)
{
	for (struct release_record *record = releases->oldest; record; record = record->next)
		if (stack_set_has(dropped, record->releaser.sample.stack))
			record->releaser.sample = (struct stack_sample){ 0 };
}
