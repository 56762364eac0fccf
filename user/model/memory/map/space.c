#include "model/memory/map/space.h"

#include "model/memory/map/booking.h"
#include "model/memory/map/claiming.h"
#include "model/memory/map/vma_share.h"

static void add_to_usage(struct usage *usage, const struct vma *vma, struct sizes change)
{
	sizes_add(&usage->all, &change, 1);
	sizes_add(&usage->by_category[vma->category], &change, 1);
	if (vma->counted) {
		usage->counted_vmas += change.vmas;
		usage->counted_vm_bytes += change.vm_bytes;
	}
}

/* @bytes wraps around for a decrease. */
static inline void count_resident(struct space *space, const struct vma *vma, uint64_t bytes)
{
	space->usage.all.rss_bytes += bytes;
	space->usage.by_category[vma->category].rss_bytes += bytes;
	space->commons->usage.all.rss_bytes += bytes;
	space->commons->usage.by_category[vma->category].rss_bytes += bytes;
}

/* Puts the extent of @vma into the sums, or with a @sign of -1 takes it out. */
static void count_extent(struct space *space, const struct vma *vma, int sign)
{
	struct sizes change = { .vmas = sign, .vm_bytes = sign * range_length(&vma->range) };

	add_to_usage(&space->usage, vma, change);
	add_to_usage(&space->commons->usage, vma, change);
	vma_stats_count(vma->counted ? &space->counted_stats : &space->uncounted_stats,
			vma->range.start, vma->range.end, sign);
}

static struct page_tree *pages_of(struct space *space, const struct vma *vma)
{
	return (struct page_tree *)space_pages_of(space, vma);
}

struct space *space_create(struct space_commons *commons, uint32_t pid)
{
	struct space *space = NEW(struct space);

	space->commons = commons;
	space->number = ++commons->spaces_made;
	space->pid = pid;
	space->claims.sharing = &commons->sharing;
	page_tree_init(&space->pages, commons->page_shift);
	page_tree_init(&space->hugetlb, commons->page_shift);
	return space;
}

void space_freeze(struct space *space)
{
	struct usage *common = &space->commons->usage;

	booking_count_all(space, 0, ADDRESS_LIMIT, -1);
	claims_clear(&space->claims);
	common->all.rss_bytes += space->overdue_bytes;
	sizes_add(&common->all, &space->usage.all, -1);
	for (enum category category = 0; category < CATEGORIES; category++)
		sizes_add(&common->by_category[category], &space->usage.by_category[category], -1);
	common->counted_vmas -= space->usage.counted_vmas;
	common->counted_vm_bytes -= space->usage.counted_vm_bytes;
	releases_clear(&space->releases);
	space->owner = NULL;
}

static void free_vma(struct space *space, struct vma *vma)
{
	range_tree_remove(&space->vmas, &vma->range);
	name_pool_drop(&space->commons->names, vma->name);
	free(vma);
	space->recent = NULL;
}

void space_destroy(struct space *space)
{
	for (struct vma *vma; (vma = space_first_vma(space, 0, ADDRESS_LIMIT));)
		free_vma(space, vma);
	creators_clear(&space->creators, 0, ADDRESS_LIMIT);
	id_map_clear(&space->stated_sizes, free);
	page_tree_deinit(&space->pages);
	page_tree_deinit(&space->hugetlb);
	heap_destroy(space->heap);
	heat_destroy(space->heat);
	census_clear(&space->census);
	ARRAY_FREE(&space->regions);
	free(space);
}

/* Adds a copy of @model with other bounds and no pages or counters yet. */
static struct vma *add_copy(struct space *space, const struct vma *model, uint64_t start,
			    uint64_t end)
{
	struct vma *vma = NEW(struct vma);

	memcpy(vma, model, offsetof(struct vma, counters));
	vma->range = (struct range){ .start = start, .end = end };
	name_pool_share(vma->name);
	range_tree_insert(&space->vmas, &vma->range);
	count_extent(space, vma, 1);
	return vma;
}

/* Sees to it that no VMA crosses @address. */
static void split_at(struct space *space, uint64_t address)
{
	struct vma *lower = space_vma_at(space, address);
	uint64_t share[VMA_COUNTERS];

	if (!lower || lower->range.start == address)
		return;

	uint64_t end = lower->range.end;

	vma_take_share(space, lower, address, end, share);
	count_extent(space, lower, -1);
	lower->range.end = address;
	count_extent(space, lower, 1);

	struct vma *upper = add_copy(space, lower, address, end);

	memcpy(upper->counters, share, sizeof(share));
	if (upper->flags & VMA_FILE)
		upper->offset += range_length(&lower->range);
	page_tree_demote_at(pages_of(space, lower), address);
}

static void clear_pages(struct space *space, const struct vma *vma)
{
	space_set_pages(space, vma,
			&(struct page_run){ vma->range.start, vma->range.end, PAGES_ABSENT,
					    .page_shift = space->pages.page_shift });
}

/* Gives the pages and counters of @old to @heir, and removes it. */
static void absorb(struct space *space, struct vma *heir, struct vma *old)
{
	if ((old->flags ^ heir->flags) & VMA_HUGETLB)
		clear_pages(space, old);
	if (old->name != heir->name) {
		booking_count(space, old, old->range.start, old->range.end, -1);
		booking_count(space, heir, old->range.start, old->range.end, 1);
	}
	if (old->category != heir->category) {
		uint64_t resident = space_resident_in(space, &old->range);

		count_resident(space, old, -resident);
		count_resident(space, heir, resident);
	}
	for (unsigned i = 0; i < VMA_COUNTERS; i++)
		heir->counters[i] += old->counters[i];
	count_extent(space, old, -1);
	free_vma(space, old);
}

struct vma *space_map(struct space *space, const struct vma_info *info)
{
	split_at(space, info->start);
	split_at(space, info->end);

	struct vma *old = space_first_vma(space, info->start, info->end);

	if (old && vma_matches(old, info))
		return old;

	struct vma *vma = NEW(struct vma);

	*vma = (struct vma){
		.range = { .start = info->start, .end = info->end },
		.offset = info->offset,
		.inode = info->inode,
		.name = name_pool_hold(&space->commons->names, info->name),
		.device = info->device,
		.flags = info->flags & VMA_LASTING_FLAGS,
		.category = vma_category(info),
		.counted = space->commons->count_all || vma_counts_by_default(info),
	};
	uint64_t hole = info->start;

	for (struct vma *next; old; old = next) {
		next = range_tree_next(&old->range, info->end);
		booking_count(space, vma, hole, old->range.start, 1);
		hole = old->range.end;
		absorb(space, vma, old);
	}
	booking_count(space, vma, hole, info->end, 1);
	range_tree_insert(&space->vmas, &vma->range);
	count_extent(space, vma, 1);
	return vma;
}

void space_unmap(struct space *space, uint64_t start, uint64_t end)
{
	if (space_first_vma(space, start, end)) {
		split_at(space, start);
		split_at(space, end);
	}
	for (struct vma *vma = space_first_vma(space, start, end), *next; vma; vma = next) {
		next = range_tree_next(&vma->range, end);
		space->unmapped_start_bytes += vma->counters[VMA_START_BYTES];
		clear_pages(space, vma);
		booking_count(space, vma, vma->range.start, vma->range.end, -1);
		count_extent(space, vma, -1);
		free_vma(space, vma);
	}
	creators_clear(&space->creators, start, end);
	if (space->heap)
		page_tree_clear(&space->heap->used, start, end);
}

/* Copies to @vma, which is not booked, the pages that start at @source in @from. */
static void copy_pages(struct space *space, const struct vma *vma, const struct space *from,
		       uint64_t source)
{
	uint64_t before = page_tree_resident(&space->pages);

	page_tree_copy(pages_of(space, vma), vma->range.start, space_pages_of(from, vma), source,
		       source + range_length(&vma->range));
	count_resident(space, vma, page_tree_resident(&space->pages) - before);
	booking_count(space, vma, vma->range.start, vma->range.end, 1);
}

void space_move(struct space *space, uint64_t start, uint64_t end, uint64_t target,
		bool keep_source_mapped)
{
	split_at(space, start);
	split_at(space, end);
	creators_copy(&space->creators, target, &space->creators, start, end);
	SPACE_FOR_EACH_VMA_IN(old, space, start, end) {
		uint64_t moved_start = old->range.start - start + target;
		struct vma *moved =
			add_copy(space, old, moved_start, moved_start + range_length(&old->range));

		copy_pages(space, moved, space, old->range.start);
		clear_pages(space, old);
		claiming_follow_transfer(space, moved, NULL);
		memcpy(moved->counters, old->counters, sizeof(old->counters));
		memset(old->counters, 0, sizeof(old->counters));
	}
	if (!keep_source_mapped)
		space_unmap(space, start, end);
}

void space_forget_counters(struct space *space, uint64_t start, uint64_t end)
{
	SPACE_FOR_EACH_VMA_IN(vma, space, start, end) {
		uint64_t share[VMA_COUNTERS];

		vma_take_share(space, vma, MAX(start, vma->range.start), MIN(end, vma->range.end),
			       share);
		space->unmapped_start_bytes += share[VMA_START_BYTES];
	}
}

void space_reset_activity(struct space *space, uint64_t time_ns)
{
	SPACE_FOR_EACH_VMA(vma, space) {
		memset(vma->counters, 0, sizeof(vma->counters));
		vma->counters[VMA_START_BYTES] = space_resident_in(space, &vma->range);
	}
	if (space->heap)
		heap_reset_activity(space->heap, time_ns);
	census_reset_activity(&space->census);
	space->counting_since_ns = time_ns;
	space->unmapped_start_bytes = 0;
	space->peak_vmas = space->vmas.count;
	space->trend[0] = space->trend[1] = (struct vma_count_mark){ time_ns, space->vmas.count };
}

void space_set_pages(struct space *space, const struct vma *vma, const struct page_run *run)
{
	uint64_t before = page_tree_resident(&space->pages);
	struct piece piece = *booking_piece_at(space, vma, run->start);
	bool spans_rows = run->end > piece.end;

	claiming_follow_run(space, vma, run);
	if (space->heap && run->state == PAGES_ABSENT)
		page_tree_clear(&space->heap->earlier, run->start, run->end);
	if (spans_rows)
		booking_count(space, vma, run->start, run->end, -1);
	page_tree_set(pages_of(space, vma), run);

	uint64_t gain = page_tree_resident(&space->pages) - before;

	count_resident(space, vma, gain);
	if (spans_rows)
		booking_count(space, vma, run->start, run->end, 1);
	else
		holdings_add(&space->commons->holdings, piece.row, (struct held){ gain, 0 });
}

void space_inherit_pages(struct space *space, const struct vma *vma, struct space *parent)
{
	clear_pages(space, vma);
	booking_count(space, vma, vma->range.start, vma->range.end, -1);
	copy_pages(space, vma, parent, vma->range.start);
	claiming_follow_transfer(space, vma, parent);
}

enum page_presence space_touch(struct space *space, const struct vma *vma, uint64_t address)
{
	enum page_presence before = page_tree_touch(pages_of(space, vma), address);
	uint64_t page_size = UINT64_C(1) << space->pages.page_shift;

	if (before == PAGE_RESIDENT || vma->flags & VMA_HUGETLB)
		return before;
	count_resident(space, vma, page_size);
	holdings_add(&space->commons->holdings, booking_piece_at(space, vma, address)->row,
		     (struct held){ page_size, 0 });
	if (vma->flags & VMA_FILE)
		claiming_follow_touch(space, vma, address);
	return before;
}

size_t space_heap_bytes(const struct space *space)
{
	return sizeof(*space) + space->vmas.count * sizeof(struct vma) +
	       space->creators.count * sizeof(struct creator) + space->pages.heap_bytes +
	       space->hugetlb.heap_bytes + heap_own_bytes(space->heap) +
	       heat_own_bytes(space->heat);
}
