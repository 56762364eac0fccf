/* The peak view: what each stack held at the moment when the targets had the most resident. */
#include "view/common/holders.h"
#include "view/common/stack_cells.h"
#include "view/common/tables.h"
#include "view/common/totals.h"
#include "view/views.h"

#define SHOWN_STACKS 5

static const struct column columns[] = {
	{ "real_bytes", "HELD", COLUMN_BYTES },
	{ "share", "SHARE", COLUMN_FRACTION },
	{ "resident_bytes", "RSS", COLUMN_BYTES },
	{ "mapped_bytes", "MAPPED", COLUMN_BYTES },
	{ "pid", "PID", COLUMN_ID },
	{ "processes", NULL, COLUMN_COUNT },
	{ "made_by", "MADE-BY", COLUMN_TEXT },
	{ "name", "NAME", COLUMN_PATH },
	SAMPLED_STACK_COLUMNS,
};

const struct table_schema peak_stacks_table = { "peak_stacks", "What held the peak",
						TABLE_COLUMNS(columns), SHOWN_STACKS };

static void note_peak(const struct scene *scene, struct table *table)
{
	const struct series *series = model_series(scene->context->model);
	uint64_t peak = series_peak_rss(series);

	table_add_note(table,
		       "Resident memory peaked at %s%s after %s. By the code that mapped it:",
		       totals_peak_is_lower_bound(scene) ? "no less than " : "",
		       units_bytes(saturating_subtract(peak, series->repeated_at_peak)).text,
		       units_duration(series->peaks[PEAK_RSS].time_ns).text);
	if (series->repeated_at_peak > peak / 10)
		table_add_note(table,
			       "HELD counts a shared page once; RSS counts it in each process, and "
			       "adds up to %s.",
			       units_bytes(peak).text);
}

static void render_peak(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *table = report_add_table(report, &peak_stacks_table);
	peak_holders holders = scene.has_pages ? holders_at_peak(&scene) : (peak_holders){ 0 };
	uint64_t total = 0;

	ARRAY_FOR_EACH(holder, &holders)
		total += holder->real_bytes;
	ARRAY_FOR_EACH(holder, &holders)
		TABLE_ROW(table, cell_uint(holder->real_bytes),
			  cell_ratio(holder->real_bytes, total), cell_uint(holder->resident_bytes),
			  cell_uint(holder->mapped_bytes),
			  cell_if(holder->pid, cell_uint(holder->pid)),
			  cell_uint(holder->processes), cell_text(agent_name(holder->agent)),
			  cell_text(holder->name), SCALED_CELLS(holder->estimated),
			  STACK_CELLS(&scene, holder->stack, holder->agent < MAP_CALLS));
	if (scene.has_pages)
		note_peak(&scene, table);
	else
		table_add_note(table, "The peak is unavailable: %s",
			       trace_unavailable(scene.trace, SOURCE_MAPPINGS)
				       ?: "this is not a trace");
	ARRAY_FREE(&holders);
}

const struct view peak_view = {
	.name = "peak",
	.summary = "which code held the memory when it was highest",
	.render = render_peak,
};
