#include "view/memory/huge_pages.h"

#include "model/memory/map/claiming.h"
#include "model/memory/map/residency.h"
#include "view/common/region.h"

#define HUGE_BYTES (2 * MIB)
#define SHOWN_REGIONS 5

static const struct column columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "start", "START", COLUMN_ADDRESS },
	{ "size_bytes", "SIZE", COLUMN_BYTES },
	{ "resident_bytes", "RSS", COLUMN_BYTES },
	{ "base_entries", "BASE", COLUMN_COUNT },
	{ "huge_entries", "HUGE", COLUMN_COUNT },
	{ "huge_bytes", NULL, COLUMN_BYTES },
	{ "huge_bloat_max_bytes", NULL, COLUMN_BYTES },
	{ "entries_saved_by_huge", "2M-SAVES", COLUMN_COUNT },
	{ "huge_cost_bytes", "2M-COSTS", COLUMN_BYTES },
	{ "page_table_bytes_saved", NULL, COLUMN_BYTES },
	{ "waste_4k_bytes", NULL, COLUMN_BYTES },
	{ "waste_8k_bytes", NULL, COLUMN_BYTES },
	{ "waste_16k_bytes", NULL, COLUMN_BYTES },
	{ "waste_32k_bytes", NULL, COLUMN_BYTES },
	{ "waste_64k_bytes", "64K-COSTS", COLUMN_BYTES },
	{ "waste_128k_bytes", NULL, COLUMN_BYTES },
	{ "waste_256k_bytes", NULL, COLUMN_BYTES },
	{ "waste_512k_bytes", NULL, COLUMN_BYTES },
	{ "waste_1m_bytes", NULL, COLUMN_BYTES },
	{ "waste_2m_bytes", NULL, COLUMN_BYTES },
	{ "waste_4m_bytes", NULL, COLUMN_BYTES },
	{ "name", NULL, COLUMN_PATH },
	{ NULL, "NAME", COLUMN_PATH },
};

static const struct table_schema schema = {
	"page_regions", "Entries in use by region, and what larger pages would save and cost",
	TABLE_COLUMNS(columns), SHOWN_REGIONS
};

struct region {
	const struct process *process;
	const struct vma *vma;
	uint64_t resident_bytes;
};

/* A 2M stretch of a shared object, with the pages that any target has of it. */
struct shared_block {
	struct page_bits pages;
	bool charged;
};

static uint64_t block_key(const struct vma *vma, uint64_t address)
{
	return hash_combine(hash_combine(hash_u64(vma->inode), vma->device),
			    (address - vma->range.start + vma->offset) / HUGE_BYTES);
}

static void gather_blocks(struct id_map *blocks, const struct space *space, const struct vma *vma)
{
	unsigned shift = space->pages.page_shift;

	for (struct page_run part = { .end = vma->range.start };
	     claiming_next_window(space, vma->range.end, &part);)
		for (unsigned page = 0;
		     (page = page_bits_find(&part.resident, page, true)) < WINDOW_PAGES; page++) {
			uint64_t address = align_down(part.start, page_run_window_size(&part)) +
					   ((uint64_t)page << shift);
			struct shared_block *block = id_map_get(blocks, block_key(vma, address));

			if (!block)
				id_map_put(blocks, block_key(vma, address),
					   block = NEW(struct shared_block));
			page_bits_set(&block->pages,
				      (address - vma->range.start + vma->offset) % HUGE_BYTES >>
					      shift);
		}
}

/* A shared page takes memory once, so the first region that has a part of it bears the cost. */
static uint64_t shared_cost(struct id_map *blocks, const struct page_tree *pages,
			    const struct vma *vma)
{
	uint64_t start = vma->range.start + (align_up(vma->offset, HUGE_BYTES) - vma->offset);
	uint64_t cost = 0;

	for (struct page_run run;
	     start < vma->range.end && page_tree_next(pages, start, vma->range.end, &run);) {
		start += align_down(run.start - start, HUGE_BYTES);

		struct shared_block *block = id_map_get(blocks, block_key(vma, start));

		if (block && !block->charged && vma->range.end - start >= HUGE_BYTES) {
			block->charged = true;
			cost += HUGE_BYTES -
				((uint64_t)page_bits_count(&block->pages) << pages->page_shift);
		}
		start = block || run.state == PAGES_LISTED
				? start + HUGE_BYTES
				: start + align_up(run.end - start, HUGE_BYTES);
	}
	return cost;
}

static struct huge_outlook outlook_of(const struct page_tree *pages, const struct vma *vma,
				      const struct residency *whole, struct id_map *blocks)
{
	struct range inner = { .start = align_up(vma->range.start, HUGE_BYTES),
			       .end = align_down(vma->range.end, HUGE_BYTES) };
	struct residency inside = residency_of(pages, &inner);
	uint64_t base_entries = inside.bytes_by_entry_shift[pages->page_shift] >> pages->page_shift;
	uint64_t new_entries = inside.blocks[PAGE_SIZE_2M] - inside.huge_bytes / HUGE_BYTES;
	uint64_t entries = residency_entries(whole);

	return (struct huge_outlook){ entries, entries - base_entries + new_entries,
				      vma->flags & VMA_SHARED
					      ? shared_cost(blocks, pages, vma)
					      : residency_waste(&inside, PAGE_SIZE_2M),
				      vma->flags & VMA_FILE
					      ? new_entries * (HUGE_BYTES >> pages->page_shift) *
							sizeof(uint64_t)
					      : 0 };
}

static struct huge_outlook add_region(const struct scene *scene, struct table *table,
				      const struct region *region, struct id_map *blocks)
{
	const struct space *space = region->process->space;
	const struct vma *vma = region->vma;
	struct residency pages = residency_of(space_pages_of(space, vma), &vma->range);
	struct huge_outlook outlook = outlook_of(space_pages_of(space, vma), vma, &pages, blocks);
	uint64_t base_entries = (pages.bytes - pages.huge_bytes) / scene->page_size;
	uint64_t huge_entries = outlook.entries - base_entries;

#define WASTE(index) cell_uint(residency_waste(&pages, index))
	TABLE_ROW(table, pid_cell(region->process), cell_uint(vma->range.start),
		  cell_uint(range_length(&vma->range)), cell_uint(pages.bytes),
		  cell_uint(base_entries), cell_uint(huge_entries), cell_uint(pages.huge_bytes),
		  cell_uint(pages.huge_bytes - huge_entries * scene->page_size),
		  cell_uint(outlook.entries - outlook.entries_if_huge),
		  cell_uint(outlook.cost_bytes), cell_uint(outlook.table_bytes_saved), WASTE(0),
		  WASTE(1), WASTE(2), WASTE(3), WASTE(4), WASTE(5), WASTE(6), WASTE(7), WASTE(8),
		  WASTE(9), WASTE(10), cell_text(vma->name),
		  cell_text(region_label(vma, region_guess(space, vma))));
#undef WASTE
	return outlook;
}

static int largest_first(const void *left, const void *right)
{
	const struct region *a = left;
	const struct region *b = right;

	if (a->resident_bytes != b->resident_bytes)
		return COMPARE(b->resident_bytes, a->resident_bytes);
	if (a->process != b->process)
		return COMPARE(a->process->serial, b->process->serial);
	return COMPARE(a->vma->range.start, b->vma->range.start);
}

struct huge_outlook huge_pages_add_regions(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &schema);
	ARRAY(struct region) regions = { 0 };
	struct huge_outlook sum = { 0 };
	struct id_map blocks = { 0 };

	SCENE_FOR_EACH_OWNER(process, scene) {
		SPACE_FOR_EACH_VMA(vma, process->space) {
			uint64_t resident =
				page_tree_resident_in(space_pages_of(process->space, vma),
						      vma->range.start, vma->range.end);

			if (vma->counted && resident)
				ARRAY_PUSH(&regions, (struct region){ process, vma, resident });
			if (vma->flags & VMA_SHARED)
				gather_blocks(&blocks, process->space, vma);
		}
	}
	ARRAY_SORT(&regions, largest_first);
	ARRAY_FOR_EACH(region, &regions) {
		struct huge_outlook outlook = add_region(scene, table, region, &blocks);

		sum.entries += outlook.entries;
		sum.entries_if_huge += outlook.entries_if_huge;
		sum.cost_bytes += outlook.cost_bytes;
		sum.table_bytes_saved += outlook.table_bytes_saved;
	}
	id_map_clear(&blocks, free);
	ARRAY_FREE(&regions);
	return sum;
}
