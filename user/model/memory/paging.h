/* Changes which pages are resident, and enters the reason for each change in the ledger. */
#pragma once

#include "model/memory/change.h"

void paging_apply(const struct change *change, const struct pages_event *event);

/* Drops the pages of a range that is being unmapped or mapped anew. */
void paging_discard(const struct change *change, uint64_t start, uint64_t end);
/* Notes that the thread's latest call let the kernel take the pages of a range when it likes. */
void paging_free_lazily(const struct change *change, uint64_t start, uint64_t end);
/* Gives @vma the pages that @parent has there. */
void paging_inherit(const struct change *change, struct vma *vma, struct space *parent);

static inline enum growth_cause growth_by_fault(enum fault_kind kind)
{
	switch (kind) {
	case FAULT_KIND_COPY_ON_WRITE:
		return GROWTH_COPY_ON_WRITE;
	case FAULT_KIND_FILE_CACHED:
	case FAULT_KIND_FILE_READ:
		return GROWTH_FILE;
	case FAULT_KIND_SWAP:
		return GROWTH_SWAP;
	default:
		return GROWTH_FIRST_TOUCH;
	}
}

static inline void paging_count_gain(const struct change *change, struct vma *vma,
				     enum growth_cause cause, uint64_t bytes)
{
	change->account->ledger[cause] += bytes;
	if (cause < VMA_GROWTH_CAUSES)
		vma->counters[VMA_GAINED_BYTES + cause] += bytes;
}

void paging_count_refault(const struct change *change, const struct releaser *releaser,
			  uint64_t pages);
