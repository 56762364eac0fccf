/* The health view: how far the other views can be trusted. */
#include "event/names.h"
#include "view/common/damage.h"

static const struct column columns[] = {
	{ "events", NULL, COLUMN_COUNT },         { "lost_events", NULL, COLUMN_COUNT },
	{ "resyncs", NULL, COLUMN_COUNT },        { "unexplained_rss_bytes", NULL, COLUMN_BYTES },
	{ "lost_tasks", NULL, COLUMN_COUNT },     { "lost_mappings", NULL, COLUMN_COUNT },
	{ "lost_faults", NULL, COLUMN_COUNT },    { "lost_files", NULL, COLUMN_COUNT },
	{ "lost_block", NULL, COLUMN_COUNT },     { "lost_calls", NULL, COLUMN_COUNT },
	{ "lost_ring_full", NULL, COLUMN_COUNT }, { "lost_log_damaged", NULL, COLUMN_COUNT },
	{ "first_loss_ns", NULL, COLUMN_TIME },   { "last_loss_ns", NULL, COLUMN_TIME },
	{ "counted_from_ns", NULL, COLUMN_TIME }, { "end", NULL, COLUMN_TEXT },
	{ "unavailable", NULL, COLUMN_LIST },
};

const struct table_schema health_table = { "health", "Health", TABLE_COLUMNS(columns),
					   TABLE_NOT_IN_TEXT };

/* Magnitudes are added, so that the errors of two processes cannot hide each other. */
static uint64_t unexplained_bytes(const struct scene *scene)
{
	uint64_t bytes = scene->processes->others.unexplained_bytes;

	SCENE_FOR_EACH_PROCESS(process, scene)
		if (process_owns_space(process))
			bytes += absolute(process_footprint(process).unexplained_bytes);
	return bytes;
}

static void add_notes(const struct scene *scene, struct table *table, uint64_t unexplained)
{
	const struct trace_info *trace = scene->trace;
	uint64_t lost = damage_lost(&trace->damage);
	uint64_t period_ns = saturating_subtract(scene->context->time_ns, trace->counting_since_ns);

	table_add_note(table, "%s event%s%s%s%s.", units_count(trace->events).text,
		       plural(trace->events), period_ns ? " in " : "",
		       period_ns ? units_duration(period_ns).text : "", lost ? "" : ", none lost");
	damage_note(table, trace, &trace->damage, "in all");
	if (lost && !trace->damage.unreadable && !damage_is_imported(trace))
		table_add_note(
			table,
			"Losses were noticed from %s to %s. Totals and sizes come from the "
			"kernel and are still right; causes, stacks and latencies miss them.",
			units_duration(trace->first_loss_ns).text,
			units_duration(trace->last_loss_ns).text);
	if (unexplained)
		table_add_note(table, "Resident sizes differ from the kernel's counters by %s.",
			       units_bytes(unexplained).text);
}

static void render_health(const struct view_context *context, struct report *report)
{
	static const char *const endings[] = { "targets_exited", "duration", "signal",
					       "output_failed", "continued" };
	struct scene scene = scene_of(context, report);
	const struct trace_info *trace = scene.trace;
	const struct damage *damage = &trace->damage;
	struct table *table = report_add_table(report, &health_table);
	uint64_t unexplained = unexplained_bytes(&scene);
	uint64_t lost = damage_lost(damage);
	char *missing[SOURCE_COUNT];
	uint32_t missing_count = 0;

	add_notes(&scene, table, unexplained);
	for (unsigned bit = 0; bit < SOURCE_COUNT; bit++) {
		if (!trace->unavailable[bit])
			continue;
		missing[missing_count] =
			xasprintf("%s: %s", source_name(1U << bit), trace->unavailable[bit]);
		table_add_note(table, "Unavailable: %s", missing[missing_count++]);
	}
	TABLE_ROW(table, cell_uint(trace->events), cell_uint(lost), cell_uint(damage->resyncs),
		  resident_cell(&scene, unexplained),
		  cell_uint(damage_lost_of_kind(damage, LOSS_TASKS)),
		  cell_uint(damage_lost_of_kind(damage, LOSS_MAPPINGS)),
		  cell_uint(damage_lost_of_kind(damage, LOSS_FAULTS)),
		  cell_uint(damage_lost_of_kind(damage, LOSS_FILE_IO)),
		  cell_uint(damage_lost_of_kind(damage, LOSS_BLOCK_IO)),
		  cell_uint(damage_lost_of_kind(damage, LOSS_CALLS)),
		  cell_uint(damage_lost_by(damage, LOSS_RING_FULL)), cell_uint(damage->unreadable),
		  cell_if(lost, cell_uint(trace->first_loss_ns)),
		  cell_if(lost, cell_uint(trace->last_loss_ns)),
		  cell_uint(trace->counting_since_ns),
		  cell_text(trace->ended ? endings[trace->end_reason] : NULL),
		  cell_list((const char *const *)missing, missing_count));
	while (missing_count)
		free(missing[--missing_count]);
}

const struct view health_view = {
	.name = "health",
	.summary = "what was lost or left unexplained",
	.render = render_health,
};
