/* The change in resident memory by region: the VMAs of a process that share a name or a guess. */
#include "view/common/region.h"
#include "view/memory/growth/tables.h"

#define SHOWN_REGIONS 3
/* A nameless VMA is a region by itself if it holds this much, and this part of its process. */
#define NOTABLE_BYTES MIB
#define NOTABLE_PART 16

static const struct column columns[] = {
	{ "change_bytes", "CHANGE", COLUMN_BYTE_CHANGE },
	{ "resident_bytes", "RSS", COLUMN_BYTES },
	{ "mapped_bytes", "MAPPED", COLUMN_BYTES },
	{ "vmas", "VMAS", COLUMN_COUNT },
	{ "main_cause", "MOSTLY-BY", COLUMN_TEXT },
	{ "pid", "PID", COLUMN_ID },
	{ "start", "START", COLUMN_ADDRESS },
	{ "region", "REGION", COLUMN_PATH },
	{ "guess", NULL, COLUMN_TEXT },
	{ "first_touch_bytes", NULL, COLUMN_BYTES },
	{ "copy_on_write_bytes", NULL, COLUMN_BYTES },
	{ "file_bytes", NULL, COLUMN_BYTES },
	{ "populate_bytes", NULL, COLUMN_BYTES },
	{ "collapse_bytes", NULL, COLUMN_BYTES },
	{ "swap_bytes", NULL, COLUMN_BYTES },
	{ "faults", NULL, COLUMN_COUNT },
	{ "cow_faults", NULL, COLUMN_COUNT },
};

static const struct table_schema schema = { "growth_regions", "Growth by region",
					    TABLE_COLUMNS(columns), SHOWN_REGIONS };

struct region {
	const struct process *process;
	const char *label;
	enum region_guess guess;
	bool alone;
	uint64_t start; /* of its first VMA */
	uint64_t vmas, mapped_bytes, resident_bytes;
	uint64_t counters[VMA_COUNTERS];
};

typedef ARRAY(struct region) regions;

static int64_t change_of(const struct region *region)
{
	return (int64_t)(region->resident_bytes - region->counters[VMA_START_BYTES]);
}

static struct region region_of(const struct process *process, const struct vma *vma)
{
	const struct space *space = process->space;
	enum region_guess guess = region_guess(space, vma);
	struct region region = { process,
				 region_label(vma, guess),
				 guess,
				 .start = vma->range.start,
				 .vmas = 1,
				 .mapped_bytes = range_length(&vma->range),
				 .resident_bytes = space_resident_in(space, &vma->range) };

	region.alone = !vma->name[0] && guess == GUESS_NONE &&
		       MAX(region.resident_bytes, vma->counters[VMA_START_BYTES]) >=
			       MAX(NOTABLE_BYTES, space->usage.all.rss_bytes / NOTABLE_PART);
	memcpy(region.counters, vma->counters, sizeof(region.counters));
	return region;
}

static void merge(struct region *into, const struct region *from)
{
	into->vmas += from->vmas;
	into->mapped_bytes += from->mapped_bytes;
	into->resident_bytes += from->resident_bytes;
	for (unsigned i = 0; i < VMA_COUNTERS; i++)
		into->counters[i] += from->counters[i];
}

static void count_guess(struct guessed_totals *totals, const struct region *region)
{
	struct guessed_total *total =
		region->guess == GUESS_ARENA ? &totals->arenas : &totals->thread_stacks;

	if (region->guess == GUESS_NONE || region->guess >= GUESS_LABELLED)
		return;
	total->count += region->guess == GUESS_ARENA
				? align_up(region->mapped_bytes, ARENA_BYTES) / ARENA_BYTES
				: 1;
	total->resident_bytes += region->resident_bytes;
	total->change_bytes += change_of(region);
}

static void gather(regions *all, const struct process *process, struct guessed_totals *totals)
{
	/* Labels are constants or pooled, so equal ones are the same. Values count from 1. */
	struct id_map by_label = { 0 };
	struct region gone = { process, "[unmapped]", .start = ADDRESS_LIMIT };

	SPACE_FOR_EACH_VMA(vma, process->space) {
		struct region region = region_of(process, vma);
		uintptr_t known =
			region.alone ? 0
				     : (uintptr_t)id_map_get(&by_label, (uintptr_t)region.label);

		count_guess(totals, &region);
		if (known) {
			merge(&all->items[known - 1], &region);
			continue;
		}
		ARRAY_PUSH(all, region);
		if (!region.alone)
			id_map_put(&by_label, (uintptr_t)region.label, (void *)all->count);
	}
	id_map_clear(&by_label, NULL);
	gone.counters[VMA_START_BYTES] = process->space->unmapped_start_bytes;
	if (change_of(&gone))
		ARRAY_PUSH(all, gone);
}

static int largest_change_first(const void *left, const void *right)
{
	const struct region *a = left;
	const struct region *b = right;

	if (absolute(change_of(a)) != absolute(change_of(b)))
		return COMPARE(absolute(change_of(b)), absolute(change_of(a)));
	if (a->resident_bytes != b->resident_bytes)
		return COMPARE(b->resident_bytes, a->resident_bytes);
	return a->process != b->process ? COMPARE(a->process->serial, b->process->serial)
					: COMPARE(a->start, b->start);
}

static void add_row(const struct scene *scene, struct table *table, const struct region *region)
{
	const uint64_t *gained = &region->counters[VMA_GAINED_BYTES];
	enum growth_cause main = 0;

	for (enum growth_cause cause = 0; cause < VMA_GROWTH_CAUSES; cause++)
		main = gained[cause] > gained[main] ? cause : main;
	TABLE_ROW(
		table, cell_int(change_of(region)), cell_uint(region->resident_bytes),
		cell_uint(region->mapped_bytes), cell_uint(region->vmas),
		cell_if(gained[main] && change_of(region) > 0, cell_text(growth_cause_name(main))),
		pid_cell(region->process), cell_if(region->vmas == 1, cell_uint(region->start)),
		cell_text(region->label), cell_text(region_guess_name(region->guess)),
		cell_uint(gained[GROWTH_FIRST_TOUCH]), cell_uint(gained[GROWTH_COPY_ON_WRITE]),
		cell_uint(gained[GROWTH_FILE]), cell_uint(gained[GROWTH_POPULATE]),
		cell_uint(gained[GROWTH_COLLAPSE]), cell_uint(gained[GROWTH_SWAP]),
		fault_cell(scene, region->counters[VMA_FAULTS]),
		fault_cell(scene, region->counters[VMA_COPY_FAULTS]));
}

struct guessed_totals growth_add_regions(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &schema);
	struct guessed_totals totals = { 0 };
	regions all = { 0 };

	SCENE_FOR_EACH_OWNER(process, scene)
		if (scene->has_pages)
			gather(&all, process, &totals);
	ARRAY_SORT(&all, largest_change_first);
	ARRAY_FOR_EACH(region, &all)
		if (region->resident_bytes || change_of(region))
			add_row(scene, table, region);
	ARRAY_FREE(&all);
	return totals;
}
