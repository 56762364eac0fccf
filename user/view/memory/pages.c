/* The pages view: what other page sizes would waste, and how many translation entries they need. */
#include "model/memory/map/residency.h"
#include "view/common/distinct.h"
#include "view/common/vma_sizes.h"
#include "view/memory/huge_pages.h"

static const struct column size_columns[] = {
	{ "page_size", "PAGE", COLUMN_BYTES },
	{ "pages", "PAGES", COLUMN_COUNT },
	{ "waste_bytes", "WASTE", COLUMN_BYTES },
	{ "overhead", "OVERHEAD", COLUMN_FRACTION },
	{ "resident_pages", "RSS-PAGES", COLUMN_COUNT },
	{ "resident_waste_bytes", "RSS-WASTE", COLUMN_BYTES },
	{ "resident_overhead", "RSS-OVERHEAD", COLUMN_FRACTION },
};

static const struct column translation_columns[] = {
	{ "sizes", "SIZES", COLUMN_TEXT },
	{ "by_length", "BY-LENGTH", COLUMN_COUNT },
	{ "aligned", "ALIGNED", COLUMN_COUNT },
};

static const struct column in_use_columns[] = {
	{ "entry_size", NULL, COLUMN_BYTES },
	{ "hugetlb", NULL, COLUMN_BOOL },
	{ "entries", NULL, COLUMN_COUNT },
	{ "bytes", NULL, COLUMN_BYTES },
};

static const struct column reach_columns[] = {
	{ "pages", "WITH-PAGES-OF", COLUMN_TEXT },
	{ "tlb_entries", NULL, COLUMN_COUNT },
	{ "entries_needed", "ENTRIES-NEEDED", COLUMN_COUNT },
	{ "reach_bytes", "REACH", COLUMN_BYTES },
	{ "coverage", "COVERS", COLUMN_FRACTION },
};

static const struct table_schema sizes_schema = { "page_sizes", "Page sizes",
						  TABLE_COLUMNS(size_columns), TABLE_ALL_ROWS };
static const struct table_schema translation_schema = { "translation",
							"Translation entries to map all of it",
							TABLE_COLUMNS(translation_columns),
							TABLE_ALL_ROWS };
static const struct table_schema in_use_schema = { "entries_in_use", NULL,
						   TABLE_COLUMNS(in_use_columns),
						   TABLE_NOT_IN_TEXT };
static const struct table_schema reach_schema = { "tlb_reach", "TLB reach",
						  TABLE_COLUMNS(reach_columns), TABLE_ALL_ROWS };

/* Of the counted VMAs. Equal ones count once in stats; each process has its own entries in use. */
struct survey {
	struct vma_stats stats;
	struct residency resident, hugetlb;
};

/* smaps gives the bytes under each size of entry, but not the larger blocks that they touch. */
static void add_stated(const struct scene *scene, struct residency *resident,
		       struct vma_sizes sizes)
{
	unsigned page_shift = scene->processes->commons.page_shift;
	unsigned huge_shift = 2 * page_shift - 3; /* a page table is a page of 8-byte entries */

	resident->bytes += sizes.resident_bytes;
	resident->huge_bytes += sizes.huge_bytes;
	resident->bytes_by_entry_shift[page_shift] += sizes.resident_bytes - sizes.huge_bytes;
	resident->bytes_by_entry_shift[huge_shift] += sizes.huge_bytes;
}

static struct survey take_survey(const struct scene *scene)
{
	struct distinct_vmas distinct = { 0 };
	struct survey survey = { 0 };

	SCENE_FOR_EACH_OWNER(process, scene) {
		const struct space *space = process->space;

		vma_stats_merge(&survey.stats, &space->counted_stats);
		residency_next_space(&survey.resident);
		SPACE_FOR_EACH_VMA(vma, space) {
			if (!vma->counted)
				continue;
			if (!distinct_vmas_add(&distinct, vma))
				vma_stats_count(&survey.stats, vma->range.start, vma->range.end,
						-1);
			if (!scene->has_pages)
				add_stated(scene, &survey.resident,
					   vma_sizes_of(scene, space, vma));
			residency_add(vma->flags & VMA_HUGETLB ? &survey.hugetlb : &survey.resident,
				      space_pages_of(space, vma), &vma->range);
		}
	}
	distinct_vmas_deinit(&distinct);
	return survey;
}

static void add_sizes(const struct scene *scene, struct table *table, const struct survey *survey)
{
	for (unsigned i = 0; i < PAGE_SIZES; i++) {
		uint64_t waste = vma_stats_waste(&survey->stats, i);
		uint64_t resident_waste = residency_waste(&survey->resident, i);

		TABLE_ROW(table, cell_uint(compared_page_size(i)),
			  map_cell(scene, survey->stats.pages[i]), map_cell(scene, waste),
			  cell_ratio(waste, survey->stats.bytes),
			  resident_cell(scene, survey->resident.blocks[i]),
			  resident_cell(scene, resident_waste),
			  cell_if(scene->has_pages,
				  cell_ratio(resident_waste, survey->resident.bytes)));
	}
}

static void add_translation(const struct scene *scene, const struct vma_stats *stats)
{
	static const char *const names[ENTRY_SIZE_SETS] = { "4K", "4K,2M", "4K,2M,1G" };
	struct table *table = report_add_table(scene->report, &translation_schema);

	TABLE_ROW(table, cell_text("segments"), map_cell(scene, stats->vmas),
		  map_cell(scene, stats->vmas));
	for (enum entry_sizes set = 0; set < ENTRY_SIZE_SETS; set++)
		TABLE_ROW(table, cell_text(names[set]), map_cell(scene, stats->by_length[set]),
			  map_cell(scene, stats->aligned[set]));
}

static void add_in_use(struct table *table, const struct residency *residency, bool hugetlb)
{
	for (unsigned shift = 0; shift <= ENTRY_SHIFT_MAX; shift++)
		if (residency->bytes_by_entry_shift[shift])
			TABLE_ROW(table, cell_uint(UINT64_C(1) << shift), cell_uint(hugetlb),
				  cell_uint(residency->bytes_by_entry_shift[shift] >> shift),
				  cell_uint(residency->bytes_by_entry_shift[shift]));
}

/* At best: when the TLB holds the largest entries. */
static uint64_t reach_now(const struct survey *survey, uint64_t tlb_entries)
{
	uint64_t reach = 0;

	for (unsigned shift = ENTRY_SHIFT_MAX; shift; shift--) {
		uint64_t bytes = survey->resident.bytes_by_entry_shift[shift] +
				 survey->hugetlb.bytes_by_entry_shift[shift];
		uint64_t held = MIN(tlb_entries, bytes >> shift);

		reach += held << shift;
		tlb_entries -= held;
	}
	return reach;
}

static void add_reach(const struct scene *scene, const struct survey *survey)
{
	static const unsigned shown_sizes[] = { 0, 2, 4, PAGE_SIZE_2M };
	struct table *table = report_add_table(scene->report, &reach_schema);
	uint64_t held = scene->context->tlb_entries;
	uint64_t reach = reach_now(survey, held);
	uint64_t bytes = survey->resident.bytes + survey->hugetlb.bytes;
	uint64_t entries =
		residency_entries(&survey->resident) + residency_entries(&survey->hugetlb);

	if (scene->has_sizes)
		table_add_note(
			table,
			"A TLB of %s entries reaches at best %s of the resident memory now. This "
			"counts entries; it does not measure misses.",
			units_count(held).text, share_text(reach, bytes).text);
	TABLE_ROW(table, cell_text("now"), cell_uint(held),
		  cell_if(scene->has_sizes, cell_uint(entries)),
		  cell_if(scene->has_sizes, cell_uint(reach)), cell_ratio(reach, bytes));
	for (const unsigned *i = shown_sizes; i < shown_sizes + ARRAY_SIZE(shown_sizes); i++) {
		uint64_t needed = survey->resident.blocks[*i] + survey->hugetlb.blocks[*i];

		TABLE_ROW(table, cell_text(units_bytes(compared_page_size(*i)).text),
			  cell_uint(held), resident_cell(scene, needed),
			  cell_uint(held * compared_page_size(*i)),
			  cell_ratio(MIN(held, needed), needed));
	}
}

static void add_findings(const struct scene *scene, struct table *table,
			 const struct survey *survey, const struct huge_outlook *outlook)
{
	const struct residency *resident = &survey->resident;
	uint64_t huge_entries = residency_entries(resident) -
				(resident->bytes - resident->huge_bytes) / scene->page_size;

	if (outlook->entries_if_huge < outlook->entries && !outlook->cost_bytes)
		table_add_note(table,
			       "2M pages wherever they fit would cut the %s entries in use to %s, "
			       "at no cost in memory.",
			       units_count(outlook->entries).text,
			       units_count(outlook->entries_if_huge).text);
	else if (outlook->entries_if_huge < outlook->entries)
		table_add_note(
			table,
			"2M pages wherever they fit would cut the %s entries in use to %s, and "
			"add %s (%s) to resident memory.",
			units_count(outlook->entries).text,
			units_count(outlook->entries_if_huge).text,
			units_bytes(outlook->cost_bytes).text,
			share_text(outlook->cost_bytes, resident->bytes).text);
	else if (outlook->entries)
		table_add_note(table, "2M pages would save none of the %s entries in use.",
			       units_count(outlook->entries).text);
	if (outlook->table_bytes_saved >= MIB)
		table_add_note(table,
			       "They would also save %s of page tables, which each process has its "
			       "own of.",
			       units_bytes(outlook->table_bytes_saved).text);
	if (resident->huge_bytes)
		table_add_note(
			table,
			"%s is in %s huge page%s. Up to %s of that may be bloat: a bound, as "
			"writes inside a huge page raise no fault.",
			units_bytes(resident->huge_bytes).text, units_count(huge_entries).text,
			plural(huge_entries),
			units_bytes(resident->huge_bytes - huge_entries * scene->page_size).text);
	if (survey->hugetlb.bytes)
		table_add_note(table,
			       "%s more is in hugetlb pages, which do not count as resident.",
			       units_bytes(survey->hugetlb.bytes).text);
	if (scene->has_map)
		table_add_note(table, "Counted: %s VMA%s of %s%s.",
			       units_count(survey->stats.vmas).text, plural(survey->stats.vmas),
			       units_bytes(survey->stats.bytes).text,
			       scene->processes->commons.count_all
				       ? ""
				       : ", without libraries and guards (--count all keeps them)");
	scene_note_missing_state(scene, table, true);
}

static void render_pages(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct survey survey = take_survey(&scene);
	struct table *sizes = report_add_table(report, &sizes_schema);

	add_sizes(&scene, sizes, &survey);
	add_translation(&scene, &survey.stats);

	struct table *in_use = report_add_table(report, &in_use_schema);
	struct huge_outlook outlook = huge_pages_add_regions(&scene);

	add_in_use(in_use, &survey.resident, false);
	add_in_use(in_use, &survey.hugetlb, true);
	if (context->tlb_entries)
		add_reach(&scene, &survey);
	add_findings(&scene, sizes, &survey, &outlook);
}

const struct view pages_view = {
	.name = "pages",
	.summary = "waste and translation entries at other page sizes",
	.occasional_tables = (const char *const[]){ "tlb_reach", NULL },
	.render = render_pages,
};
