/*
 * A check can read a page table after a fault has filled an entry, and before that fault has its
 * record. So the latest pages that checks have found without a cause are kept for a moment.
 */
#pragma once

#include "model/memory/pages/page_run.h"

#define EARLY_RUNS 8

/* A zeroed one is empty. */
struct early_pages {
	struct early_run {
		uint64_t space, expires_ns;
		struct page_run pages;
	} runs[EARLY_RUNS];
	unsigned newest;
};

/* @space is the number of an address space. */
void early_pages_note(struct early_pages *early, uint64_t space, const struct page_run *pages,
		      uint64_t now_ns);
/* Whether the entry that @fault has filled is among them. It is then forgotten. */
bool early_pages_take(struct early_pages *early, uint64_t space, const struct fault_event *fault,
		      uint64_t now_ns);

static inline bool early_pages_remain(const struct early_pages *early, uint64_t now_ns)
{
	return now_ns < early->runs[early->newest].expires_ns;
}
