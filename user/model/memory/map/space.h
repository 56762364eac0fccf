/*
 * The mirror of one address space: its VMAs, the pages in them, and sums that every change keeps up
 * to date. Pages exist only inside VMAs, and no huge entry crosses the edge of one. Addresses given
 * to these functions are multiples of the page size, up to ADDRESS_LIMIT.
 */
#pragma once

#include "base/macros.h"
#include "model/memory/map/creators.h"
#include "model/memory/map/holdings.h"
#include "model/memory/map/vma.h"
#include "model/memory/map/vma_stats.h"
#include "model/memory/pages/page_tree.h"
#include "model/memory/pages/releases.h"
#include "model/memory/pages/sharing.h"
#include "model/memory/use/census.h"
#include "model/memory/use/heap.h"
#include "model/memory/use/heat.h"
#include "model/stack/name_pool.h"

struct sizes {
	uint64_t vmas, vm_bytes, rss_bytes;
};

/* Subtracts if @sign is -1. */
static inline void sizes_add(struct sizes *sum, const struct sizes *more, int sign)
{
	sum->vmas += sign * more->vmas;
	sum->vm_bytes += sign * more->vm_bytes;
	sum->rss_bytes += sign * more->rss_bytes;
}

struct usage {
	struct sizes all, by_category[CATEGORIES];
	uint64_t counted_vmas, counted_vm_bytes;
};

/* What all address spaces have in common. */
struct space_commons {
	unsigned page_shift;
	bool count_all;
	struct name_pool names;
	uint64_t spaces_made;
	/* Of those that are not frozen: */
	struct usage usage; /* less what reclaim is known to have taken */
	struct holdings holdings;
	struct sharing sharing;
};

/* What is resident in all of them, with each page counted once. */
static inline uint64_t commons_real_bytes(const struct space_commons *commons)
{
	return saturating_subtract(commons->usage.all.rss_bytes,
				   commons->sharing.repeats << commons->page_shift);
}

struct piece {
	uint64_t start, end;
	struct holding *row;
};

/* The number of VMAs at some moment. */
struct vma_count_mark {
	uint64_t time_ns, vmas;
};

struct space {
	struct space_commons *commons;
	struct range_tree vmas, creators;
	struct vma *recent; /* the last one found by address */
	struct piece piece; /* the same */
	uint64_t number;
	uint64_t read_up_to; /* above it, only what calls have touched is known yet */
	uint32_t pid;        /* of its first owner */
	struct page_tree pages, hugetlb;
	struct claims claims;
	uint64_t overdue_bytes; /* still listed, though reclaim has taken as many pages somewhere */
	struct releases releases;
	struct id_map stated_sizes;         /* by start: what smaps text says, in place of pages */
	ARRAY(struct region_event) regions; /* see space_label_at() */
	struct heap *heap;                  /* NULL unless its allocator is watched */
	struct heat *heat;                  /* NULL unless its touches are measured */
	struct census census;
	struct usage usage;
	struct vma_stats counted_stats, uncounted_stats;
	uint64_t counting_since_ns;
	uint64_t unmapped_start_bytes;  /* VMA_START_BYTES of what has been unmapped since */
	int64_t unexplained_bytes;      /* by the latest check */
	struct vma_count_mark trend[2]; /* older and newer, for the rate of growth */
	uint64_t peak_vmas;
	struct process *owner; /* the target that its changes are charged to; NULL once frozen */
	unsigned references, targets;
};

struct space *space_create(struct space_commons *commons, uint32_t pid);
/* Takes it out of the common usage. It does not change afterwards. */
void space_freeze(struct space *space);
/* It must be frozen. */
void space_destroy(struct space *space);

/* Makes the VMAs in its range exactly this one. Pages, counters and creators there are kept. */
struct vma *space_map(struct space *space, const struct vma_info *info);
void space_unmap(struct space *space, uint64_t start, uint64_t end);
/* Moves what is in [@start, @end) to @target, where nothing is mapped. */
void space_move(struct space *space, uint64_t start, uint64_t end, uint64_t target,
		bool keep_source_mapped);
/* Takes the share of [@start, @end) out of the counters of the VMAs there. */
void space_forget_counters(struct space *space, uint64_t start, uint64_t end);
void space_reset_activity(struct space *space, uint64_t time_ns);

/* @run lies in @vma. */
void space_set_pages(struct space *space, const struct vma *vma, const struct page_run *run);
/* Makes the pages of @vma those that @parent has at the same addresses. */
void space_inherit_pages(struct space *space, const struct vma *vma, struct space *parent);
/* Makes a base page of @vma resident, and says what it was before. */
enum page_presence space_touch(struct space *space, const struct vma *vma, uint64_t address);

void space_label(struct space *space, const struct region_event *region);
/* NULL if its runtime has not said what the address is for. */
const struct region_event *space_label_at(const struct space *space, uint64_t address);

void space_state_size(struct space *space, const struct resident_size_event *size);
/* NULL unless a size has been stated for just this range. */
const struct resident_size_event *space_stated_size(const struct space *space,
						    const struct vma *vma);

static inline struct vma *space_first_vma(const struct space *space, uint64_t start, uint64_t end)
{
	return range_tree_first(&space->vmas, start, end);
}

/* The VMAs that overlap [@from, @to), in address order. */
#define SPACE_FOR_EACH_VMA_IN(each, space, from, to)                                               \
	for (struct vma * (each) = space_first_vma(space, from, to); (each);                       \
	     (each) = range_tree_next(&(each)->range, to))
#define SPACE_FOR_EACH_VMA(each, space) SPACE_FOR_EACH_VMA_IN(each, space, 0, ADDRESS_LIMIT)

static inline struct vma *space_vma_at(struct space *space, uint64_t address)
{
	const struct vma *recent = space->recent;

	if (!recent || address - recent->range.start >= range_length(&recent->range))
		space->recent = space_first_vma(space, address, address + 1);
	return space->recent;
}

/* The tree that holds the pages of @vma. */
static inline const struct page_tree *space_pages_of(const struct space *space,
						     const struct vma *vma)
{
	return vma->flags & VMA_HUGETLB ? &space->hugetlb : &space->pages;
}

/* As smaps counts it, so 0 for hugetlb. */
static inline uint64_t space_resident_in(const struct space *space, const struct range *range)
{
	return page_tree_resident_in(&space->pages, range->start, range->end);
}

/* The best figure for all of it. */
static inline uint64_t space_resident(const struct space *space)
{
	return space->usage.all.rss_bytes - space->overdue_bytes;
}

/* Roughly the memory that vmbpf itself needs for it. */
size_t space_heap_bytes(const struct space *space);
