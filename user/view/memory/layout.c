/* The layout view: what kinds and sizes of VMAs there are, and the holes between them. */
#include "view/common/distinct.h"
#include "view/common/size_classes.h"
#include "view/common/vma_sizes.h"

static const struct column category_columns[] = {
	{ "category", "CATEGORY", COLUMN_TEXT },
	{ "vmas", "VMAS", COLUMN_COUNT },
	{ "vm_bytes", "VIRT", COLUMN_BYTES },
	{ "rss_bytes", "RSS", COLUMN_BYTES },
	{ "resident_ratio", "RESIDENT", COLUMN_FRACTION },
	{ "distinct_vmas", "DISTINCT", COLUMN_COUNT },
	{ "distinct_vm_bytes", "VIRT", COLUMN_BYTES },
};

static const struct column class_columns[] = {
	{ "from_bytes", "FROM", COLUMN_BYTES }, { "below_bytes", NULL, COLUMN_BYTES },
	{ "count", "COUNT", COLUMN_COUNT },     { "bytes", "VIRT", COLUMN_BYTES },
	{ "share", "SHARE", COLUMN_FRACTION },  { NULL, "", COLUMN_BAR },
};

static const struct table_schema categories_schema = { "categories", "Layout",
						       TABLE_COLUMNS(category_columns),
						       TABLE_ALL_ROWS };
static const struct table_schema vma_sizes_schema = { "vma_sizes", "Counted VMAs by size",
						      TABLE_COLUMNS(class_columns),
						      TABLE_ALL_ROWS };
static const struct table_schema hole_sizes_schema = { "hole_sizes", NULL,
						       TABLE_COLUMNS(class_columns),
						       TABLE_NOT_IN_TEXT };

struct survey {
	struct sizes all[CATEGORIES], distinct[CATEGORIES];
	struct size_classes counted, holes;
};

static void survey_space(const struct scene *scene, struct survey *survey,
			 const struct space *space, struct distinct_vmas *seen)
{
	for (enum category category = 0; category < CATEGORIES; category++)
		sizes_add(&survey->all[category], &space->usage.by_category[category], 1);
	size_classes_add_holes(&survey->holes, space);
	SPACE_FOR_EACH_VMA(vma, space) {
		if (!scene->has_pages)
			survey->all[vma->category].rss_bytes +=
				vma_sizes_of(scene, space, vma).resident_bytes;
		if (!distinct_vmas_add(seen, vma))
			continue;
		survey->distinct[vma->category].vmas++;
		survey->distinct[vma->category].vm_bytes += range_length(&vma->range);
		if (vma->counted)
			size_classes_add(&survey->counted, range_length(&vma->range));
	}
}

static void add_classes(struct table *table, const struct size_classes *classes)
{
	for (unsigned class = 0; class < SIZE_CLASSES; class ++)
		if (classes->count_of[class])
			TABLE_ROW(
				table, cell_uint(UINT64_C(1) << class),
				cell_if(class + 1 < SIZE_CLASSES, cell_uint(UINT64_C(2) << class)),
				cell_uint(classes->count_of[class]),
				cell_uint(classes->bytes_of[class]),
				cell_ratio(classes->bytes_of[class], classes->bytes),
				cell_ratio(classes->bytes_of[class], classes->bytes));
}

static void add_categories(const struct scene *scene, struct table *table,
			   const struct survey *survey)
{
	struct sizes total = { 0 };
	enum category largest = 0;

	for (enum category category = 0; category < CATEGORIES; category++) {
		const struct sizes *all = &survey->all[category];

		TABLE_ROW(table, cell_text(category_name(category)), cell_uint(all->vmas),
			  cell_uint(all->vm_bytes),
			  cell_if(scene->has_sizes, cell_uint(all->rss_bytes)),
			  cell_if(scene->has_sizes, cell_real(resident_ratio(all))),
			  cell_uint(survey->distinct[category].vmas),
			  cell_uint(survey->distinct[category].vm_bytes));
		sizes_add(&total, all, 1);
		largest = all->vm_bytes > survey->all[largest].vm_bytes ? category : largest;
	}
	if (total.vmas)
		table_add_note(
			table,
			"%s in %s VMA%s, %s of it %s. Between them: %s hole%s, of at most %s.",
			units_bytes(total.vm_bytes).text, units_count(total.vmas).text,
			plural(total.vmas),
			share_text(survey->all[largest].vm_bytes, total.vm_bytes).text,
			category_name(largest), units_count(survey->holes.count).text,
			plural(survey->holes.count), units_bytes(survey->holes.largest).text);
}

static void render_layout(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *lead = report_add_table(report, &categories_schema);
	struct distinct_vmas seen = { 0 };
	struct survey survey = { 0 };

	SCENE_FOR_EACH_OWNER(process, &scene)
		survey_space(&scene, &survey, process->space, &seen);
	distinct_vmas_deinit(&seen);
	if (scene.has_map)
		add_categories(&scene, lead, &survey);
	add_classes(report_add_table(report, &vma_sizes_schema), &survey.counted);
	add_classes(report_add_table(report, &hole_sizes_schema), &survey.holes);
	scene_note_missing_state(&scene, lead, true);
}

const struct view layout_view = {
	.name = "layout",
	.summary = "VMAs by category and size, and the holes between them",
	.render = render_layout,
};
