#include "model/memory/pages/sharing.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/alloc.h"

struct cohort {
	uint64_t key; /* 0 unless it is named */
	uint64_t number;
	uint32_t claims;
	bool is_file;
	struct page_bits mapped;
	uint16_t *repeats; /* for each page; NULL until one is mapped twice */
};

/* Page n of the window is page (n + shift) % WINDOW_PAGES of the cohort. */
struct claim {
	struct claim *next; /* in the same window */
	struct cohort *cohort;
	unsigned shift;
	struct page_bits pages;
};

#define FOR_EACH_PAGE(page, bits)                                                                  \
	for (unsigned(page) = 0; ((page) = page_bits_find(bits, page, true)) < WINDOW_PAGES;       \
	     (page)++)

void sharing_deinit(struct sharing *sharing)
{
	id_map_clear(&sharing->named_cohorts, NULL);
}

static struct cohort *new_cohort(struct sharing *sharing)
{
	struct cohort *cohort = NEW(struct cohort);

	cohort->number = ++sharing->cohorts_made;
	return cohort;
}

static struct cohort *named_cohort(struct sharing *sharing, struct page_identity page)
{
	uint64_t key = hash_combine(page.name, page.index / WINDOW_PAGES) | 1;
	struct cohort *cohort = id_map_get(&sharing->named_cohorts, key);

	if (!cohort) {
		cohort = new_cohort(sharing);
		cohort->key = key;
		cohort->is_file = page.is_file;
		id_map_put(&sharing->named_cohorts, key, cohort);
	}
	return cohort;
}

static void count_mapped(struct sharing *sharing, const struct claim *claim,
			 const struct page_bits *pages)
{
	struct cohort *cohort = claim->cohort;
	struct page_bits all = page_bits_rotate(pages, claim->shift);
	struct page_bits again = all;

	page_bits_keep(&again, &cohort->mapped);
	page_bits_add(&cohort->mapped, &all);
	FOR_EACH_PAGE(page, &again)
	{
		cohort->repeats =
			cohort->repeats ?: xcalloc(WINDOW_PAGES, sizeof(*cohort->repeats));
		sharing->repeats++;
		cohort->repeats[page]++;
	}
}

static void count_unmapped(struct sharing *sharing, const struct claim *claim,
			   const struct page_bits *pages)
{
	struct cohort *cohort = claim->cohort;
	struct page_bits gone = page_bits_rotate(pages, claim->shift);

	if (cohort->repeats)
		FOR_EACH_PAGE(page, &gone)
	if (cohort->repeats[page]) {
		cohort->repeats[page]--;
		sharing->repeats--;
		page_bits_clear(&gone, page);
	}
	page_bits_remove(&cohort->mapped, &gone);
}

/* None of @pages is claimed yet, and there are some. */
static void lay_claim(struct claims *claims, uint64_t window, const struct page_bits *pages,
		      struct cohort *cohort, unsigned shift)
{
	struct claim *claim = id_map_get(&claims->by_window, window);

	while (claim && (claim->cohort != cohort || claim->shift != shift))
		claim = claim->next;
	if (!claim) {
		claim = NEW(struct claim);
		claim->next = id_map_put(&claims->by_window, window, claim);
		claim->cohort = cohort;
		claim->shift = shift;
		cohort->claims++;
		claims->sharing->claims++;
	}
	page_bits_add(&claim->pages, pages);
	count_mapped(claims->sharing, claim, pages);
}

static void free_claim(struct sharing *sharing, struct claim *claim)
{
	struct cohort *cohort = claim->cohort;

	sharing->claims--;
	free(claim);
	if (--cohort->claims)
		return;
	if (cohort->key)
		id_map_remove(&sharing->named_cohorts, cohort->key);
	free(cohort->repeats);
	free(cohort);
}

void claims_add(struct claims *claims, uint64_t window, struct page_bits pages,
		struct page_identity first)
{
	unsigned shift = first.index % WINDOW_PAGES;
	struct page_bits beyond = pages; /* the end of the first cohort */
	struct page_bits within = page_run_span(&(struct page_run){ .end = WINDOW_PAGES - shift });

	if (claims->sharing->claims >= SHARING_MAX_CLAIMS)
		return;
	claims_drop(claims, window, &pages);
	page_bits_keep(&pages, &within);
	page_bits_remove(&beyond, &within);
	if (!page_bits_empty(&pages))
		lay_claim(claims, window, &pages, named_cohort(claims->sharing, first), shift);
	first.index += WINDOW_PAGES;
	if (!page_bits_empty(&beyond))
		lay_claim(claims, window, &beyond, named_cohort(claims->sharing, first), shift);
}

void claims_drop(struct claims *claims, uint64_t window, const struct page_bits *pages)
{
	struct claim *first = id_map_get(&claims->by_window, window);

	if (!first)
		return;
	for (struct claim **link = &first, *claim; (claim = *link);) {
		struct page_bits dropped = claim->pages;

		page_bits_keep(&dropped, pages);
		if (!page_bits_empty(&dropped))
			count_unmapped(claims->sharing, claim, &dropped);
		page_bits_remove(&claim->pages, pages);
		if (page_bits_empty(&claim->pages)) {
			*link = claim->next;
			free_claim(claims->sharing, claim);
		} else {
			link = &claim->next;
		}
	}
	if (first)
		id_map_put(&claims->by_window, window, first);
	else
		id_map_remove(&claims->by_window, window);
}

void claims_clear(struct claims *claims)
{
	ID_MAP_FOR_EACH(struct claim, first, &claims->by_window)
		for (struct claim *claim = first, *next; claim; claim = next) {
			next = claim->next;
			count_unmapped(claims->sharing, claim, &claim->pages);
			free_claim(claims->sharing, claim);
		}
	id_map_clear(&claims->by_window, NULL);
}

/* One of the window's that has no other pages in the places of these, or else a new one. */
static struct cohort *cohort_with_room(struct claims *claims, uint64_t window,
				       const struct page_bits *pages)
{
	for (const struct claim *claim = id_map_get(&claims->by_window, window); claim;
	     claim = claim->next) {
		struct page_bits taken = claim->cohort->mapped;

		page_bits_keep(&taken, pages);
		if (!claim->cohort->key && page_bits_empty(&taken))
			return claim->cohort;
	}
	return new_cohort(claims->sharing);
}

void claims_inherit(struct claims *child, struct claims *parent, uint64_t window,
		    const struct page_bits *pages)
{
	struct page_bits own = *pages;
	const struct claim *claim;

	if (child->sharing->claims >= SHARING_MAX_CLAIMS)
		return;
	LL_FOREACH(id_map_get(&parent->by_window, window), claim)
	page_bits_remove(&own, &claim->pages);
	if (!page_bits_empty(&own))
		lay_claim(parent, window, &own, cohort_with_room(parent, window, &own), 0);
	LL_FOREACH(id_map_get(&parent->by_window, window), claim)
	{
		struct page_bits common = claim->pages;

		page_bits_keep(&common, pages);
		if (!page_bits_empty(&common))
			lay_claim(child, window, &common, claim->cohort, claim->shift);
	}
}

struct page_bits claims_in(const struct claims *claims, uint64_t window, bool of_files)
{
	struct page_bits pages = { 0 };
	const struct claim *claim;

	LL_FOREACH(id_map_get(&claims->by_window, window), claim)
	if (claim->cohort->is_file == of_files)
		page_bits_add(&pages, &claim->pages);
	return pages;
}

void claims_visit_anonymous(const struct claims *claims, uint64_t window, claim_visitor *visit,
			    void *context)
{
	const struct claim *claim;

	LL_FOREACH(id_map_get(&claims->by_window, window), claim)
	if (!claim->cohort->is_file)
		visit(context, window, claim->cohort->number, &claim->pages);
}
