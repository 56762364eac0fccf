/* The timeline view: sizes over time, their peaks, and the operations that changed the map. */
#include "view/common/scene.h"

#define OVERVIEW_ROWS 12

static const struct column series_columns[] = {
	{ "time_ns", NULL, COLUMN_TIME },
	{ "vmas", NULL, COLUMN_COUNT },
	{ "vm_bytes", NULL, COLUMN_BYTES },
	{ "rss_bytes", NULL, COLUMN_BYTES },
	{ "resident_ratio", NULL, COLUMN_FRACTION },
	{ "nonresident_bytes", NULL, COLUMN_BYTES },
	{ "max_vmas", NULL, COLUMN_COUNT },
	{ "max_vm_bytes", NULL, COLUMN_BYTES },
	{ "max_rss_bytes", NULL, COLUMN_BYTES },
	{ "counted_vmas", NULL, COLUMN_COUNT },
	{ "counted_vm_bytes", NULL, COLUMN_BYTES },
	{ "max_counted_vmas", NULL, COLUMN_COUNT },
	{ "max_counted_vm_bytes", NULL, COLUMN_BYTES },
	{ "alloc", NULL, COLUMN_COUNT },
	{ "free", NULL, COLUMN_COUNT },
	{ "resize", NULL, COLUMN_COUNT },
	{ "relocation", NULL, COLUMN_COUNT },
	{ "access_change", NULL, COLUMN_COUNT },
	{ "flag_change", NULL, COLUMN_COUNT },
};

static const struct column category_columns[] = {
	{ "time_ns", NULL, COLUMN_TIME },
	{ "category", NULL, COLUMN_TEXT },
	{ "vmas", NULL, COLUMN_COUNT },
	{ "vm_bytes", NULL, COLUMN_BYTES },
	{ "rss_bytes", NULL, COLUMN_BYTES },
	{ "resident_ratio", NULL, COLUMN_FRACTION },
	{ "nonresident_bytes", NULL, COLUMN_BYTES },
};

static const struct column overview_columns[] = {
	{ NULL, "UNTIL", COLUMN_TIME }, { NULL, "VMAS", COLUMN_COUNT },
	{ NULL, "VIRT", COLUMN_BYTES }, { NULL, "OPERATIONS", COLUMN_COUNT },
	{ NULL, "RSS", COLUMN_BYTES },  { NULL, "", COLUMN_BAR },
};

static const struct column peak_columns[] = {
	{ "peak", NULL, COLUMN_TEXT },
	{ "value", NULL, COLUMN_COUNT },
	{ "time_ns", NULL, COLUMN_TIME },
};

static const struct column ratio_columns[] = {
	{ "percentile", NULL, COLUMN_REAL },
	{ "resident_ratio", NULL, COLUMN_FRACTION },
};

static const struct column origin_columns[] = {
	{ "origin", "ORIGIN", COLUMN_TEXT },
	{ "alloc", "ALLOC", COLUMN_COUNT },
	{ "free", "FREE", COLUMN_COUNT },
	{ "resize", "RESIZE", COLUMN_COUNT },
	{ "relocation", "RELOCATION", COLUMN_COUNT },
	{ "access_change", "ACCESS-CHANGE", COLUMN_COUNT },
	{ "flag_change", "FLAG-CHANGE", COLUMN_COUNT },
};

const struct table_schema series_table = { "series", NULL, TABLE_COLUMNS(series_columns),
					   TABLE_NOT_IN_TEXT };
static const struct table_schema categories_schema = { "category_series", NULL,
						       TABLE_COLUMNS(category_columns),
						       TABLE_NOT_IN_TEXT };
static const struct table_schema overview_schema = { "series_overview", "Timeline",
						     TABLE_COLUMNS(overview_columns),
						     TABLE_ALL_ROWS };
static const struct table_schema peaks_schema = { "peaks", NULL, TABLE_COLUMNS(peak_columns),
						  TABLE_NOT_IN_TEXT };
static const struct table_schema ratios_schema = { "resident_ratio", NULL,
						   TABLE_COLUMNS(ratio_columns),
						   TABLE_NOT_IN_TEXT };
static const struct table_schema origins_schema = { "operations",
						    "Changes to VMAs, by whose code made them",
						    TABLE_COLUMNS(origin_columns), TABLE_ALL_ROWS };

#define SIZE_CELLS(scene, sizes)                                                                   \
	cell_uint((sizes)->vmas), cell_uint((sizes)->vm_bytes),                                    \
		resident_cell(scene, (sizes)->rss_bytes),                                          \
		cell_if((scene)->has_pages, cell_real(resident_ratio(sizes))),                     \
		resident_cell(scene, (sizes)->vm_bytes - (sizes)->rss_bytes)

#define OPERATION_CELLS(counts)                                                                    \
	cell_uint((counts)[OPERATION_ALLOC]), cell_uint((counts)[OPERATION_FREE]),                 \
		cell_uint((counts)[OPERATION_RESIZE]), cell_uint((counts)[OPERATION_RELOCATION]),  \
		cell_uint((counts)[OPERATION_ACCESS_CHANGE]),                                      \
		cell_uint((counts)[OPERATION_FLAG_CHANGE])

static uint64_t sum_of(const uint64_t counts[OPERATIONS])
{
	uint64_t sum = 0;

	for (enum operation operation = 0; operation < OPERATIONS; operation++)
		sum += counts[operation];
	return sum;
}

static void add_series(const struct scene *scene, const series_points *points)
{
	struct table *totals = report_add_table(scene->report, &series_table);
	struct table *categories = report_add_table(scene->report, &categories_schema);

	ARRAY_FOR_EACH(point, points) {
		const struct usage *usage = &point->usage;

		TABLE_ROW(
			totals, cell_uint(point->time_ns), SIZE_CELLS(scene, &usage->all),
			cell_uint(point->max.vmas), cell_uint(point->max.vm_bytes),
			resident_cell(scene, point->max.rss_bytes), cell_uint(usage->counted_vmas),
			cell_uint(usage->counted_vm_bytes), cell_uint(point->max_counted_vmas),
			cell_uint(point->max_counted_vm_bytes), OPERATION_CELLS(point->operations));
		for (enum category category = 0; category < CATEGORIES; category++)
			TABLE_ROW(categories, cell_uint(point->time_ns),
				  cell_text(category_name(category)),
				  SIZE_CELLS(scene, &usage->by_category[category]));
	}
}

/* A row for each equal slice of time, also a quiet one, so that the bars draw the true shape. */
static struct table *add_overview(const struct scene *scene, const struct series *series,
				  const series_points *points)
{
	struct table *table = report_add_table(scene->report, &overview_schema);
	uint64_t span_ns = MAX(scene->context->time_ns, series->now_ns) - series->start_ns;
	uint64_t slices = span_ns >= OVERVIEW_ROWS * NS_PER_MS ? OVERVIEW_ROWS : 1;
	struct series_point last = { 0 };
	size_t next = 0;

	for (uint64_t slice = 1; points->count && slice <= slices; slice++) {
		uint64_t end_ns = series->start_ns + span_ns - span_ns / slices * (slices - slice);
		uint64_t operations_before = sum_of(last.operations);
		struct sizes max = last.usage.all;

		while (next < points->count && (!next || points->items[next].time_ns <= end_ns)) {
			last = points->items[next++];
			sizes_keep_maxima(&max, &last.max);
		}
		TABLE_ROW(table, cell_uint(end_ns), cell_uint(max.vmas), cell_uint(max.vm_bytes),
			  cell_uint(sum_of(last.operations) - operations_before),
			  resident_cell(scene, max.rss_bytes),
			  cell_ratio(max.rss_bytes, series->peaks[PEAK_RSS].value));
	}
	return table;
}

static void add_peaks(const struct scene *scene, const struct series *series, struct table *lead)
{
	static const char *const names[PEAKS] = { "peak-vm", "peak-vmas", "peak-rss" };
	struct table *table = report_add_table(scene->report, &peaks_schema);
	const struct peak_record *peaks = series->peaks;

	for (enum peak peak = 0; peak < PEAKS; peak++) {
		bool known = peak == PEAK_RSS ? scene->has_pages : scene->has_map;

		TABLE_ROW(table, cell_text(names[peak]),
			  cell_if(known, cell_uint(peak == PEAK_RSS ? series_peak_rss(series)
								    : peaks[peak].value)),
			  cell_if(known, cell_uint(peaks[peak].time_ns)));
	}
	if (scene->has_pages)
		table_add_note(lead,
			       "Resident memory peaked at %s after %s; replay --at peak-rss shows "
			       "that moment.",
			       units_bytes(peaks[PEAK_RSS].value).text,
			       units_duration(peaks[PEAK_RSS].time_ns).text);
	if (scene->has_map)
		table_add_note(lead,
			       "The counted VMAs peaked at %s in size after %s, and at %s in "
			       "number after %s.",
			       units_bytes(peaks[PEAK_VM].value).text,
			       units_duration(peaks[PEAK_VM].time_ns).text,
			       units_count(peaks[PEAK_VMAS].value).text,
			       units_duration(peaks[PEAK_VMAS].time_ns).text);
}

static void add_ratios(const struct scene *scene, const struct series *series, struct table *lead)
{
	static const double percentiles[] = { 50, 95, 97.5, 99 };
	struct table *table = report_add_table(scene->report, &ratios_schema);
	double ratios[ARRAY_SIZE(percentiles)];

	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		ratios[i] =
			series_ratio_percentile(series, percentiles[i], scene->context->time_ns);
		TABLE_ROW(table, cell_real(percentiles[i]),
			  cell_if(scene->has_pages, cell_real(ratios[i])));
	}
	if (scene->has_pages)
		table_add_note(
			lead,
			"Resident over virtual size, by time: p50 %s, p95 %s, p97.5 %s, p99 %s.",
			units_percent(ratios[0]).text, units_percent(ratios[1]).text,
			units_percent(ratios[2]).text, units_percent(ratios[3]).text);
}

static void add_origins(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &origins_schema);

	for (enum origin origin = 0; origin < ORIGINS; origin++)
		if (sum_of(scene->activity->operations[origin]))
			TABLE_ROW(table, cell_text(origin_name(origin)),
				  OPERATION_CELLS(scene->activity->operations[origin]));
	if (table_row_count(table) && scene->trace->start.stacks == STACKS_NONE)
		table_add_note(table,
			       "Without stacks, all that calls through libc counts as libc.");
}

static void render_timeline(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	const struct series *series = model_series(context->model);
	series_points points = scene.has_map ? series_list(series) : (series_points){ 0 };

	add_series(&scene, &points);

	struct table *lead = add_overview(&scene, series, &points);

	add_peaks(&scene, series, lead);
	add_ratios(&scene, series, lead);
	add_origins(&scene);
	scene_note_unavailable(&scene, lead, SOURCE_MAPPINGS, "Mappings");
	if (points.count)
		table_add_note(lead, "The most that the live processes had in each period:");
	ARRAY_FREE(&points);
}

const struct view timeline_view = {
	.name = "timeline",
	.summary = "sizes over time, peaks, and operations by origin",
	.render = render_timeline,
};
