/*
 * Which resident pages are mapped more than once. A cohort is a window's worth of physical pages: a
 * stretch of a file, or what a process had when it forked. An address space has claims on the
 * cohorts whose pages it maps, and a page without a claim is its own.
 */
#pragma once

#include "base/id_map.h"
#include "model/memory/pages/page_run.h"

/* Beyond this many, which cover 2 TiB, pages count as their processes' own. */
#define SHARING_MAX_CLAIMS (1 << 20)

/* Of all address spaces. Zeroed, it is empty. */
struct sharing {
	struct id_map named_cohorts;
	uint64_t cohorts_made, claims;
	uint64_t repeats; /* how many more entries there are than pages */
};

/* Of one address space. Zeroed, but for the first member, it has none. */
struct claims {
	struct sharing *sharing;
	struct id_map by_window;
};

/* What a page is: number @index of the object that @name stands for. */
struct page_identity {
	uint64_t name, index;
	bool is_file;
};

void sharing_deinit(struct sharing *sharing);

/* Windows go by their numbers. @first is what the window's page 0 is, or would be. */
void claims_add(struct claims *claims, uint64_t window, struct page_bits pages,
		struct page_identity first);
void claims_drop(struct claims *claims, uint64_t window, const struct page_bits *pages);
void claims_clear(struct claims *claims);
/* @child gets the same @pages as @parent has. */
void claims_inherit(struct claims *child, struct claims *parent, uint64_t window,
		    const struct page_bits *pages);

/* Those that are claimed as a file's, or else as anonymous. */
struct page_bits claims_in(const struct claims *claims, uint64_t window, bool of_files);

typedef void claim_visitor(void *context, uint64_t window, uint64_t cohort,
			   const struct page_bits *pages);
/* Visits the claims on anonymous pages. Cohorts count from 1. */
void claims_visit_anonymous(const struct claims *claims, uint64_t window, claim_visitor *visit,
			    void *context);
