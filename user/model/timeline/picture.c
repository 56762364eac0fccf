#include "model/timeline/picture.h"

#include "base/cleanup.h"

/* The place before a VMA where a region could begin. */
struct cut {
	size_t index;
	uint64_t weight;
};

/* Among equals, round indexes go first, which spreads the cuts evenly over a run of like VMAs. */
static int heaviest_first(const void *left, const void *right)
{
	const struct cut *a = left;
	const struct cut *b = right;
	size_t a_roundness = a->index & -a->index;
	size_t b_roundness = b->index & -b->index;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return a_roundness != b_roundness ? COMPARE(b_roundness, a_roundness)
					  : COMPARE(a->index, b->index);
}

/* Says for each VMA whether it begins a region. Large VMAs and wide holes keep their edges. */
static bool *choose_cuts(const struct space *space, size_t regions)
{
	size_t count = space->vmas.count;
	bool *begins = xcalloc(count + 1, sizeof(*begins));
	AUTO_FREE struct cut *cuts = xcalloc(count + 1, sizeof(*cuts));
	struct range before = { 0 };
	size_t index = 0;

	SPACE_FOR_EACH_VMA(vma, space) {
		uint64_t larger = MAX(range_length(&before), range_length(&vma->range));
		uint64_t hole = vma->range.start - before.end;

		cuts[index] = (struct cut){ index, index ? MAX(larger, hole) : UINT64_MAX };
		before = vma->range;
		index++;
	}
	if (count > regions)
		qsort(cuts, count, sizeof(*cuts), heaviest_first);
	for (size_t i = 0; i < MIN(count, regions); i++)
		begins[cuts[i].index] = true;
	return begins;
}

/* Huge pages from hugetlbfs are not in the resident size, but they are there to be seen. */
static uint64_t present_in(const struct space *space, uint64_t start, uint64_t end)
{
	return page_tree_resident_in(&space->pages, start, end) +
	       page_tree_resident_in(&space->hugetlb, start, end);
}

/* The extremes mean exactly none and all. */
static char shade_of(uint64_t present, uint64_t length)
{
	if (!present || present >= length)
		return present ? '0' + SHADE_FULL : '0';
	return (char)('1' + (int)((double)present / (double)length * (SHADE_FULL - 1)));
}

static void shade_region(struct picture_region *region, const struct space *space)
{
	unsigned shift = space->pages.page_shift;
	uint64_t length = region->end - region->start;
	uint64_t present = present_in(space, region->start, region->end);
	uint64_t pages = length >> shift;
	uint64_t slices = present && present < length ? MIN(pages, REGION_SLICES) : 1;

	for (uint64_t slice = 0; slice < slices; slice++) {
		uint64_t start = region->start + (pages * slice / slices << shift);
		uint64_t end = region->start + (pages * (slice + 1) / slices << shift);

		region->shades[slice] = shade_of(present_in(space, start, end), end - start);
	}
	if (strspn(region->shades, (char[]){ region->shades[0], '\0' }) == slices)
		region->shades[1] = '\0';
}

static void add_region(struct picture *picture, const struct space *space,
		       struct picture_region region, const struct vma *largest)
{
	region.sizes.rss_bytes = page_tree_resident_in(&space->pages, region.start, region.end);
	region.name = xstrdup(largest->name);
	region.flags = largest->flags;
	region.category = largest->category;
	shade_region(&region, space);
	ARRAY_PUSH(&picture->regions, region);
}

/* A reservation is never the larger, as it says nothing of what its region holds. */
static bool is_larger(const struct vma *a, const struct vma *b)
{
	if ((a->category == CATEGORY_GUARD) != (b->category == CATEGORY_GUARD))
		return b->category == CATEGORY_GUARD;
	return range_length(&a->range) > range_length(&b->range);
}

static struct picture picture_of(const struct process *process, uint64_t time_ns, size_t regions)
{
	const struct space *space = process->space;
	struct picture picture = { .time_ns = process->exited ? process->exit_ns : time_ns,
				   .serial = process->serial,
				   .pid = process->pid,
				   .sizes = space->usage.all };
	AUTO_FREE bool *begins = choose_cuts(space, regions);
	struct picture_region region = { 0 };
	const struct vma *largest = NULL;
	size_t index = 0;

	memcpy(picture.comm, process->comm, sizeof(picture.comm));
	SPACE_FOR_EACH_VMA(vma, space) {
		if (!largest)
			region = (struct picture_region){ .start = vma->range.start };
		if (!largest || is_larger(vma, largest))
			largest = vma;
		region.end = vma->range.end;
		region.sizes.vmas++;
		region.sizes.vm_bytes += range_length(&vma->range);
		if (++index == space->vmas.count || begins[index]) {
			add_region(&picture, space, region, largest);
			largest = NULL;
		}
	}
	return picture;
}

static int most_resident_first(const void *left, const void *right)
{
	const struct process *a = *(const struct process *const *)left;
	const struct process *b = *(const struct process *const *)right;
	int order = COMPARE(b->space->usage.all.rss_bytes, a->space->usage.all.rss_bytes);

	return order ? order : COMPARE(a->serial, b->serial);
}

picture_list pictures_take(const struct process *targets, uint64_t time_ns,
			   const struct picture_budget *budget)
{
	ARRAY(const struct process *) owners = { 0 };
	picture_list pictures = { 0 };

	for (const struct process *process = targets; process; process = process->next)
		if ((budget->with_exited || !process->exited) && process->space &&
		    process->space->vmas.count && process_owns_space(process))
			ARRAY_PUSH(&owners, process);
	ARRAY_SORT(&owners, most_resident_first);
	owners.count = MIN(owners.count, budget->processes);
	ARRAY_FOR_EACH(owner, &owners)
		ARRAY_PUSH(&pictures, picture_of(*owner, time_ns, budget->regions / owners.count));
	ARRAY_FREE(&owners);
	return pictures;
}

void pictures_free(picture_list *pictures)
{
	ARRAY_FOR_EACH(picture, pictures) {
		ARRAY_FOR_EACH(region, &picture->regions)
			free(region->name);
		ARRAY_FREE(&picture->regions);
	}
	ARRAY_FREE(pictures);
}

static int by_start(const void *left, const void *right)
{
	const struct picture_region *a = left;
	const struct picture_region *b = right;

	return COMPARE(a->start, b->start);
}

bool picture_has_region(const struct picture *picture, const struct picture_region *region)
{
	const struct picture_region *own = bsearch(region, picture->regions.items,
						   picture->regions.count, sizeof(*own), by_start);

	return own && own->end == region->end &&
	       memcmp(&own->sizes, &region->sizes, sizeof(own->sizes)) == 0 &&
	       own->flags == region->flags && own->category == region->category &&
	       strcmp(own->name, region->name) == 0 && strcmp(own->shades, region->shades) == 0;
}

static bool picture_equal(const struct picture *a, const struct picture *b)
{
	if (a->serial != b->serial || a->regions.count != b->regions.count)
		return false;
	ARRAY_FOR_EACH(region, &a->regions)
		if (!picture_has_region(b, region))
			return false;
	return true;
}

bool pictures_equal(const picture_list *a, const picture_list *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (!picture_equal(&a->items[i], &b->items[i]))
			return false;
	return true;
}
