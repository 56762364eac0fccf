#include "model/memory/reckon/heat_period.h"

#include "model/memory/map/claiming.h"

/* A region is in use if this part of it, or more, was touched. */
#define BUSY_PART 8

/* The aligned 2M that the walk is in. */
struct region {
	uint64_t start, resident_bytes, touched_pages;
	bool is_huge;
};

/* The walk through one mapping, in address order. */
struct walk {
	const struct space *space;
	struct heat *heat;
	const struct vma *vma;
	struct heat_mapping mapping;
	struct region region;
	uint64_t shade_bytes[HEAT_SHADES];
	struct id_map *owners; /* one more than the index of each in the heat's list */
};

static void note_candidate(struct walk *walk)
{
	const struct region *region = &walk->region;
	struct heat *heat = walk->heat;
	struct huge_candidate *last =
		heat->candidates.count ? &heat->candidates.items[heat->candidates.count - 1] : NULL;

	if (!last || last->mapping != heat->mappings.count || last->end != region->start) {
		ARRAY_PUSH(&heat->candidates,
			   (struct huge_candidate){ heat->mappings.count, .start = region->start });
		last = &heat->candidates.items[heat->candidates.count - 1];
	}
	last->end = region->start + HEAT_REGION_BYTES;
	last->saved_entries += region->touched_pages - 1;
	last->added_bytes += HEAT_REGION_BYTES - region->resident_bytes;
}

static void leave_region(struct walk *walk)
{
	const struct region *region = &walk->region;
	const struct vma *vma = walk->vma;

	walk->mapping.touched_regions += region->touched_pages != 0;
	if (region->touched_pages << walk->space->pages.page_shift >=
		    HEAT_REGION_BYTES / BUSY_PART &&
	    !region->is_huge && !(vma->flags & VMA_FILE) && region->start >= vma->range.start &&
	    region->start + HEAT_REGION_BYTES <= vma->range.end)
		note_candidate(walk);
}

static uint64_t shade_size(const struct walk *walk)
{
	return align_up((range_length(&walk->vma->range) + HEAT_SHADES - 1) / HEAT_SHADES,
			UINT64_C(1) << walk->space->pages.page_shift);
}

static void visit_page(struct walk *walk, struct heat_owner *owner, uint64_t address,
		       unsigned idle_periods)
{
	uint64_t page_size = UINT64_C(1) << walk->space->pages.page_shift;

	if (align_down(address, HEAT_REGION_BYTES) != walk->region.start) {
		leave_region(walk);
		walk->region = (struct region){ .start = align_down(address, HEAT_REGION_BYTES) };
	}
	walk->region.resident_bytes += page_size;
	owner->resident_bytes += page_size;
	owner->idle_periods += idle_periods;
	if (idle_periods) {
		owner->cold_bytes += page_size;
		return;
	}
	walk->region.touched_pages++;
	walk->mapping.touched_bytes += page_size;
	walk->shade_bytes[(address - walk->vma->range.start) / shade_size(walk)] += page_size;
}

static struct heat_owner *owner_of(struct walk *walk, const struct creation *creation)
{
	struct heat *heat = walk->heat;
	uint64_t key = creation->stack ?: (uint64_t)(heat->mappings.count + 1) << 32;

	if (!id_map_get(walk->owners, key)) {
		ARRAY_PUSH(&heat->owners, (struct heat_owner){ creation->stack, creation->agent,
							       .mapping = heat->mappings.count });
		id_map_put(walk->owners, key, (void *)heat->owners.count);
	}
	return &heat->owners.items[(size_t)id_map_get(walk->owners, key) - 1];
}

static void visit_part(struct walk *walk, struct created_part part)
{
	const struct space *space = walk->space;
	unsigned shift = space->pages.page_shift;

	for (struct page_run run = { .end = part.start };
	     claiming_next_window(space, part.end, &run);) {
		uint64_t number = window_number(space, run.start);
		const struct heat_window *window = heat_window(walk->heat, number);
		struct heat_owner *owner = owner_of(walk, part.creation);

		for (unsigned page = 0;
		     (page = page_bits_find(&run.resident, page, true)) < WINDOW_PAGES; page++) {
			visit_page(walk, owner, (number * WINDOW_PAGES + page) << shift,
				   window ? window->idle_periods[page]
					  : MIN(walk->heat->periods, UINT8_MAX));
			walk->region.is_huge |= run.entry_shift > shift;
		}
	}
}

/* Any touch at all shows. */
static void draw_shades(struct walk *walk)
{
	uint64_t size = shade_size(walk);

	for (size_t i = 0; i * size < range_length(&walk->vma->range); i++)
		walk->mapping.shades[i] =
			(char)('0' + (walk->shade_bytes[i] * HEAT_FULL_SHADE + size - 1) / size);
}

static void visit_mapping(struct walk *walk, uint64_t time_ns)
{
	const struct vma *vma = walk->vma;
	const struct resident_size_event *stated = space_stated_size(walk->space, vma);
	const struct mapping_use_event *use = id_map_get(&walk->heat->uses, vma->range.start);

	walk->mapping = (struct heat_mapping){
		.start = vma->range.start,
		.end = vma->range.end,
		.period_end_ns = time_ns,
		.resident_bytes = stated ? stated->resident_bytes
					 : space_resident_in(walk->space, &vma->range),
		.use = use ? *use : (struct mapping_use_event){ 0 },
	};
	if (walk->heat->period.length_ns && walk->mapping.resident_bytes)
		CREATORS_FOR_EACH_PART(part, &walk->space->creators, &vma->range)
			visit_part(walk, part);
	leave_region(walk);
	draw_shades(walk);
	walk->mapping.name = xstrdup(vma->name);
	ARRAY_PUSH(&walk->heat->mappings, walk->mapping);
}

/* Files each use under the start of the VMA that holds its address. */
static void match_uses(struct space *space)
{
	struct id_map stated = space->heat->uses;

	space->heat->uses = (struct id_map){ 0 };
	ID_MAP_FOR_EACH(struct mapping_use_event, use, &stated) {
		const struct vma *vma = space_vma_at(space, use->address);

		use->address = vma ? vma->range.start : use->address;
		heat_state_use(space->heat, use);
	}
	id_map_clear(&stated, free);
}

void heat_end_period(struct space *space, const struct period_event *period, uint64_t time_ns)
{
	struct id_map owners = { 0 };

	match_uses(space);
	heat_begin_report(space->heat, period);
	SPACE_FOR_EACH_VMA(vma, space)
		visit_mapping(&(struct walk){ space, space->heat, vma, .owners = &owners },
			      time_ns);
	heat_end_report(space->heat);
	id_map_clear(&owners, NULL);
}
