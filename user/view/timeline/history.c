/* The history view: the course of the trace in the detail that the HTML report draws. */
#include "model/timeline/history.h"
#include "view/common/scene.h"

static const struct picture_budget final_budget = { .processes = 32,
						    .regions = 4096,
						    .with_exited = true };

static const struct column period_columns[] = {
	{ "from_ns", NULL, COLUMN_TIME },
	{ "time_ns", NULL, COLUMN_TIME },
	{ "max_vmas", NULL, COLUMN_COUNT },
	{ "max_vm_bytes", NULL, COLUMN_BYTES },
	{ "max_rss_bytes", NULL, COLUMN_BYTES },
	{ "alloc", NULL, COLUMN_COUNT },
	{ "free", NULL, COLUMN_COUNT },
	{ "resize", NULL, COLUMN_COUNT },
	{ "relocation", NULL, COLUMN_COUNT },
	{ "access_change", NULL, COLUMN_COUNT },
	{ "flag_change", NULL, COLUMN_COUNT },
	{ "minor_faults", NULL, COLUMN_COUNT },
	{ "major_faults", NULL, COLUMN_COUNT },
	{ "block_read_bytes", NULL, COLUMN_BYTES },
	{ "block_write_bytes", NULL, COLUMN_BYTES },
	{ "file_read_bytes", NULL, COLUMN_BYTES },
	{ "file_write_bytes", NULL, COLUMN_BYTES },
	{ "net_read_bytes", NULL, COLUMN_BYTES },
	{ "net_write_bytes", NULL, COLUMN_BYTES },
	{ "lost_events", NULL, COLUMN_COUNT },
};

static const struct column picture_columns[] = {
	{ "time_ns", NULL, COLUMN_TIME },    { "process", NULL, COLUMN_ID },
	{ "pid", NULL, COLUMN_ID },          { "comm", NULL, COLUMN_TEXT },
	{ "vmas", NULL, COLUMN_COUNT },      { "vm_bytes", NULL, COLUMN_BYTES },
	{ "rss_bytes", NULL, COLUMN_BYTES }, { "regions", NULL, COLUMN_COUNT },
};

static const struct column region_columns[] = {
	{ "process", NULL, COLUMN_ID },     { "first_ns", NULL, COLUMN_TIME },
	{ "last_ns", NULL, COLUMN_TIME },   { "start", NULL, COLUMN_ADDRESS },
	{ "end", NULL, COLUMN_ADDRESS },    { "vmas", NULL, COLUMN_COUNT },
	{ "vm_bytes", NULL, COLUMN_BYTES }, { "rss_bytes", NULL, COLUMN_BYTES },
	{ "shades", NULL, COLUMN_TEXT },    { "category", NULL, COLUMN_TEXT },
	{ "perms", NULL, COLUMN_TEXT },     { "name", NULL, COLUMN_PATH },
};

static const struct table_schema periods_schema = { "periods", "Sizes and activity over time",
						    TABLE_COLUMNS(period_columns),
						    TABLE_NOT_IN_TEXT };
static const struct table_schema pictures_schema = { "pictures", "Pictures of address spaces",
						     TABLE_COLUMNS(picture_columns),
						     TABLE_NOT_IN_TEXT };
static const struct table_schema regions_schema = { "picture_regions", "Regions in the pictures",
						    TABLE_COLUMNS(region_columns),
						    TABLE_NOT_IN_TEXT };

typedef ARRAY(const struct picture *) album;

static void add_period(const struct scene *scene, struct table *table, uint64_t from_ns,
		       uint64_t to_ns, const struct history_period *period)
{
	const uint64_t *operations = period->operations;
	const struct io_totals *io = &period->io;
	bool block = !trace_unavailable(scene->trace, SOURCE_BLOCK);
	bool files = !trace_unavailable(scene->trace, SOURCE_FILES);

	TABLE_ROW(table, cell_uint(from_ns), cell_uint(to_ns), map_cell(scene, period->max.vmas),
		  map_cell(scene, period->max.vm_bytes),
		  resident_cell(scene, period->max.rss_bytes),
		  map_cell(scene, operations[OPERATION_ALLOC]),
		  map_cell(scene, operations[OPERATION_FREE]),
		  map_cell(scene, operations[OPERATION_RESIZE]),
		  map_cell(scene, operations[OPERATION_RELOCATION]),
		  map_cell(scene, operations[OPERATION_ACCESS_CHANGE]),
		  map_cell(scene, operations[OPERATION_FLAG_CHANGE]),
		  fault_cell(scene, period->faults.minor), fault_cell(scene, period->faults.major),
		  cell_if(block, cell_uint(io->block_read_bytes)),
		  cell_if(block, cell_uint(io->block_write_bytes)),
		  cell_if(files, cell_uint(io->file_read_bytes)),
		  cell_if(files, cell_uint(io->file_write_bytes)),
		  cell_if(files, cell_uint(io->net_read_bytes)),
		  cell_if(files, cell_uint(io->net_write_bytes)), cell_uint(period->lost_events));
}

static void add_periods(const struct scene *scene, const struct history *history)
{
	struct table *table = report_add_table(scene->report, &periods_schema);
	struct history_period open = history_open_period(history, &scene->context->model->books);
	uint64_t from_ns = history->start_ns;

	ARRAY_FOR_EACH(period, &history->periods) {
		add_period(scene, table, from_ns, from_ns + history->period_ns, period);
		from_ns += history->period_ns;
	}
	add_period(scene, table, from_ns, MAX(from_ns, scene->context->time_ns), &open);
}

static int by_process_then_newest(const void *left, const void *right)
{
	const struct picture *a = *(const struct picture *const *)left;
	const struct picture *b = *(const struct picture *const *)right;

	return a->serial != b->serial ? COMPARE(a->serial, b->serial)
				      : COMPARE(b->time_ns, a->time_ns);
}

static bool shows_too(const album *pictures, size_t index, const struct picture *picture,
		      const struct picture_region *region)
{
	return index < pictures->count && pictures->items[index]->serial == picture->serial &&
	       picture_has_region(pictures->items[index], region);
}

/* A region that stays the same has one row, which the newest picture that shows it adds. */
static void add_regions(const struct scene *scene, struct table *table, const album *pictures,
			size_t index)
{
	const struct picture *picture = pictures->items[index];

	ARRAY_FOR_EACH(region, &picture->regions) {
		size_t oldest = index;

		if (index && shows_too(pictures, index - 1, picture, region))
			continue;
		while (shows_too(pictures, oldest + 1, picture, region))
			oldest++;
		TABLE_ROW(table, cell_uint(picture->serial),
			  cell_uint(pictures->items[oldest]->time_ns), cell_uint(picture->time_ns),
			  cell_uint(region->start), cell_uint(region->end),
			  cell_uint(region->sizes.vmas), cell_uint(region->sizes.vm_bytes),
			  resident_cell(scene, region->sizes.rss_bytes),
			  cell_if(scene->has_pages, cell_text(region->shades)),
			  cell_text(category_name(region->category)),
			  cell_text(vma_permissions(region->flags).text), cell_text(region->name));
	}
}

/* The last picture of every process comes first, in case the table is cut. */
static void add_all_regions(const struct scene *scene, struct table *table, const album *pictures)
{
	for (int older = 0; older <= 1; older++)
		for (size_t i = 0; i < pictures->count; i++)
			if (older ==
			    (i && pictures->items[i - 1]->serial == pictures->items[i]->serial))
				add_regions(scene, table, pictures, i);
}

/* A process has one picture for any one time, and the final one is the better. */
static bool is_superseded(const struct picture *picture, const picture_list *final)
{
	ARRAY_FOR_EACH(last, final)
		if (last->serial == picture->serial)
			return last->time_ns <= picture->time_ns;
	return false;
}

static album gather(const struct history *history, const picture_list *final)
{
	album pictures = { 0 };

	ARRAY_FOR_EACH(picture, final)
		ARRAY_PUSH(&pictures, picture);
	ARRAY_FOR_EACH(frame, &history->frames)
		ARRAY_FOR_EACH(picture, &frame->pictures)
			if (!is_superseded(picture, final))
				ARRAY_PUSH(&pictures, picture);
	ARRAY_SORT(&pictures, by_process_then_newest);
	return pictures;
}

static void render_history(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	const struct history *history = model_history(context->model);

	add_periods(&scene, history);

	struct table *table = report_add_table(report, &pictures_schema);
	struct table *regions = report_add_table(report, &regions_schema);
	picture_list final =
		pictures_take(scene.processes->targets, context->time_ns, &final_budget);
	album pictures = gather(history, &final);

	for (size_t i = 0; i < pictures.count; i++) {
		const struct picture *picture = pictures.items[i];

		TABLE_ROW(table, cell_uint(picture->time_ns), cell_uint(picture->serial),
			  cell_uint(picture->pid), cell_text(picture->comm),
			  cell_uint(picture->sizes.vmas), cell_uint(picture->sizes.vm_bytes),
			  resident_cell(&scene, picture->sizes.rss_bytes),
			  cell_uint(picture->regions.count));
	}
	add_all_regions(&scene, regions, &pictures);
	table_add_note(
		table, "%zu period%s of %s and %zu picture%s, which JSON, CSV and HTML hold.",
		history->periods.count + 1, plural(history->periods.count + 1),
		units_duration(history->period_ns).text, pictures.count, plural(pictures.count));
	scene_note_unavailable(&scene, table, SOURCE_MAPPINGS, "Mappings");
	ARRAY_FREE(&pictures);
	pictures_free(&final);
}

const struct view history_view = {
	.name = "history",
	.summary = "activity and address spaces over time, as --format html draws them",
	.needs_history = true,
	.render = render_history,
};
