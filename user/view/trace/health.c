/* The health view: how far the other views can be trusted. */
#include "event/names.h"
#include "view/common/damage.h"
#include "view/common/totals.h"
#include "view/trace/checks.h"
#include "view/trace/naming.h"

/* Of the time of the trace; above it, the cost to the targets is worth a word. */
#define NOTABLE_COST_PART 20

static const struct column columns[] = {
	{ "events", NULL, COLUMN_COUNT },
	{ "lost_events", NULL, COLUMN_COUNT },
	{ "resyncs", NULL, COLUMN_COUNT },
	{ "unexplained_rss_bytes", NULL, COLUMN_BYTES },
	{ "lost_tasks", NULL, COLUMN_COUNT },
	{ "lost_mappings", NULL, COLUMN_COUNT },
	{ "lost_faults", NULL, COLUMN_COUNT },
	{ "lost_files", NULL, COLUMN_COUNT },
	{ "lost_block", NULL, COLUMN_COUNT },
	{ "lost_calls", NULL, COLUMN_COUNT },
	{ "lost_ring_full", NULL, COLUMN_COUNT },
	{ "lost_log_damaged", NULL, COLUMN_COUNT },
	{ "first_loss_ns", NULL, COLUMN_TIME },
	{ "last_loss_ns", NULL, COLUMN_TIME },
	{ "counted_from_ns", NULL, COLUMN_TIME },
	{ "end", NULL, COLUMN_TEXT },
	{ "unavailable", NULL, COLUMN_LIST },
	{ "failed_checks", NULL, COLUMN_COUNT },
	{ "peak_is_lower_bound", NULL, COLUMN_BOOL },
	{ "untraced_descendants", NULL, COLUMN_COUNT },
	{ "full_tables", NULL, COLUMN_LIST },
	{ "oom_kills", NULL, COLUMN_COUNT },
	{ "own_cpu_ns", NULL, COLUMN_DURATION },
	{ "own_memory_bytes", NULL, COLUMN_BYTES },
	{ "added_ns", NULL, COLUMN_DURATION },
	{ "named_share", NULL, COLUMN_FRACTION },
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

static bool is_partial(const struct trace_info *trace)
{
	return trace->unavailable[__builtin_ctz(SOURCE_MAPPINGS)];
}

static void add_notes(const struct scene *scene, struct table *table, uint64_t unexplained)
{
	const struct trace_info *trace = scene->trace;
	uint64_t lost = damage_lost(&trace->damage);
	uint64_t period_ns = saturating_subtract(scene->context->time_ns, trace->counting_since_ns);

	table_add_note(table, "%s event%s%s%s%s.", units_count(trace->events).text,
		       plural(trace->events), period_ns ? " in " : "",
		       period_ns ? units_duration(period_ns).text : "",
		       lost || is_partial(trace) ? "" : ", none lost");
	damage_note(table, trace, &trace->damage, "in all");
	if (lost && !trace->damage.unreadable && !damage_is_imported(trace))
		table_add_note(
			table,
			"Losses were noticed from %s to %s. Totals and present sizes come from the "
			"kernel and are still right; causes, stacks and latencies miss them%s.",
			units_duration(trace->first_loss_ns).text,
			units_duration(trace->last_loss_ns).text,
			totals_peak_is_lower_bound(scene) ? ", and the peak is a lower bound" : "");
	if (unexplained)
		table_add_note(table, "Resident sizes differ from the kernel's counters by %s.",
			       units_bytes(unexplained).text);
}

static void note_left_out(const struct scene *scene, struct table *table)
{
	uint64_t untraced = scene->activity->counters[COUNTER_UNTRACED];

	if (scene->processes->oom_kills)
		table_add_note(table, "The OOM killer ended %s target%s; see --view oom.",
			       units_count(scene->processes->oom_kills).text,
			       plural(scene->processes->oom_kills));
	if (untraced)
		table_add_note(
			table,
			"Not traced: %s descendant%s that existed already; --tree takes them in.",
			units_count(untraced).text, plural(untraced));
	for (unsigned bit = 0; scene->trace->start.tick_ns && bit < SOURCE_COUNT; bit++)
		if (1U << bit & SOURCES_DEFAULT & ~scene->trace->start.sources &&
		    !scene->trace->unavailable[bit])
			table_add_note(table, "Not captured: %s, which is not in --events.",
				       source_name(1U << bit));
}

static void note_cost(const struct scene *scene, struct table *table)
{
	const struct trace_info *trace = scene->trace;
	uint64_t period_ns = totals_period_ns(scene);
	bool could_be_lighter =
		!trace->start.light && trace->cost.added_ns > period_ns / NOTABLE_COST_PART;

	if (trace->cost.memory_bytes)
		table_add_note(
			table, "vmbpf used %s of CPU and %s, and added %s%s to the targets%s.",
			units_duration(trace->cost.cpu_ns).text,
			units_bytes(trace->cost.memory_bytes).text,
			trace->cost.added_ns ? "about " : "next to nothing",
			trace->cost.added_ns ? units_duration(trace->cost.added_ns).text : "",
			could_be_lighter && !(trace->start.sources & SOURCE_HEAP)
				? "; --light adds far less"
				: "");
}

/* Returns how many it has put in @names. */
static uint32_t note_full_tables(const struct scene *scene, struct table *table, const char **names)
{
	static const char *const tallies[ACTIVITY_TALLIES] = { "fault_stacks",   "release_stacks",
							       "refault_stacks", "vma_stacks",
							       "failed_calls",   "reclaim_stalls" };
	uint32_t count = 0;

	for (size_t i = 0; i < ACTIVITY_TALLIES; i++)
		if (scene->activity->tallies[i].was_full)
			names[count++] = tallies[i];
	if (count)
		table_add_note(table,
			       "There were too many stacks for %s%s: the lightest are in the row "
			       "without one.",
			       names[0], count > 1 ? " and other tables" : "");
	if (model_stacks(scene->context->model)->was_full) {
		names[count++] = "stacks";
		table_add_note(table,
			       "The table of stacks was full: %d held memory at once, and later "
			       "ones have no names.",
			       STACK_MAX_ID);
	}
	return count;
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
	note_left_out(&scene, table);
	for (size_t i = 0; i < NOTICES_MAX && trace->notices[i]; i++)
		table_add_note(table, "%s", trace->notices[i]);

	struct cell named_share = naming_judge(&scene, table);
	bool has_cost = trace->cost.memory_bytes;

	note_cost(&scene, table);

	const char *full[ACTIVITY_TALLIES + 1];
	uint32_t full_count = note_full_tables(&scene, table, full);
	uint64_t failed_checks = checks_add(&scene, table);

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
		  cell_list((const char *const *)missing, missing_count), cell_uint(failed_checks),
		  cell_uint(totals_peak_is_lower_bound(&scene)),
		  cell_uint(scene.activity->counters[COUNTER_UNTRACED]),
		  cell_list(full, full_count), cell_uint(scene.processes->oom_kills),
		  cell_if(has_cost, cell_uint(trace->cost.cpu_ns)),
		  cell_if(has_cost, cell_uint(trace->cost.memory_bytes)),
		  cell_if(has_cost, cell_uint(trace->cost.added_ns)), named_share);
	report_move_table(report, report, table); /* scripts know it as the last of a report */
	while (missing_count)
		free(missing[--missing_count]);
}

const struct view health_view = {
	.name = "health",
	.summary = "what was lost or left unexplained",
	.render = render_health,
};
