/*
 * The stalls view: how long faults and mapping calls kept threads waiting, and the worst of them.
 */
#include "event/names.h"
#include "view/common/stack_cells.h"

#define SHOWN_CALLS 6
#define SHOWN_WORST 2

static const struct column fault_columns[] = {
	{ "kind", "FAULT", COLUMN_TEXT },     { "count", "COUNT", COLUMN_COUNT },
	{ "timed", "TIMED", COLUMN_COUNT },   { "mean_ns", NULL, COLUMN_DURATION },
	{ "p50_ns", "P50", COLUMN_DURATION }, { "p99_ns", "P99", COLUMN_DURATION },
	{ "max_ns", "MAX", COLUMN_DURATION }, { "total_ns", "TOTAL", COLUMN_DURATION },
};

static const struct column call_columns[] = {
	{ "call", "CALL", COLUMN_TEXT },      { "count", "COUNT", COLUMN_COUNT },
	{ "timed", NULL, COLUMN_COUNT },      { "mean_ns", NULL, COLUMN_DURATION },
	{ "p50_ns", "P50", COLUMN_DURATION }, { "p99_ns", "P99", COLUMN_DURATION },
	{ "max_ns", "MAX", COLUMN_DURATION }, { "total_ns", "TOTAL", COLUMN_DURATION },
};

static const struct column worst_columns[] = {
	{ "latency_ns", "TOOK", COLUMN_DURATION },
	{ "what", "WHAT", COLUMN_TEXT },
	{ "time_ns", "AT", COLUMN_TIME },
	{ "pid", NULL, COLUMN_ID },
	{ "tid", "TID", COLUMN_ID },
	{ "comm", "THREAD", COLUMN_TEXT },
	{ "address", "ADDRESS", COLUMN_ADDRESS },
	{ "length_bytes", "LENGTH", COLUMN_BYTES },
	{ "name", "IN", COLUMN_PATH },
	STACK_COLUMNS,
};

static const struct table_schema faults_schema = { "fault_latency", "Stalls",
						   TABLE_COLUMNS(fault_columns), TABLE_ALL_ROWS };
static const struct table_schema calls_schema = { "mapping_latency", NULL,
						  TABLE_COLUMNS(call_columns), SHOWN_CALLS };
static const struct table_schema worst_faults_schema = { "worst_faults", "Slowest faults",
							 TABLE_COLUMNS(worst_columns),
							 SHOWN_WORST };
static const struct table_schema worst_calls_schema = { "worst_mapping_calls",
							"Slowest mapping calls",
							TABLE_COLUMNS(worst_columns), SHOWN_WORST };

struct kind {
	const char *name;
	uint64_t count, measured;
	const struct histogram *timed;
};

/* Scaled up for any that came before the first measurement. */
static uint64_t total_ns(const struct kind *kind)
{
	if (!kind->timed->count)
		return 0;
	return (unsigned __int128)kind->timed->sum * kind->count / kind->timed->count;
}

static int most_time_first(const void *left, const void *right)
{
	const struct kind *a = left;
	const struct kind *b = right;

	return total_ns(a) != total_ns(b) ? COMPARE(total_ns(b), total_ns(a))
					  : strcmp(a->name, b->name);
}

/* Sorts @kinds, and returns their total time. */
static uint64_t add_kinds(struct table *table, struct kind *kinds, size_t count)
{
	uint64_t sum_ns = 0;

	qsort(kinds, count, sizeof(*kinds), most_time_first);
	for (const struct kind *kind = kinds; kind < kinds + count; kind++) {
		const struct histogram *timed = kind->timed;
		bool known = timed->count;

		sum_ns += total_ns(kind);
		if (kind->count)
			TABLE_ROW(table, cell_text(kind->name), cell_uint(kind->count),
				  cell_uint(kind->measured),
				  known ? cell_uint(timed->sum / timed->count) : cell_null(),
				  cell_if(known, cell_uint(histogram_percentile(timed, 50))),
				  cell_if(known, cell_uint(histogram_percentile(timed, 99))),
				  cell_if(known, cell_uint(timed->max)),
				  cell_if(known, cell_uint(total_ns(kind))));
	}
	return sum_ns;
}

static void add_worst(const struct scene *scene, const struct table_schema *schema,
		      const struct worst_stalls *worst)
{
	struct table *table = report_add_table(scene->report, schema);
	ARRAY(struct stall) stalls = { 0 };

	ARRAY_FOR_EACH(stall, &worst->stalls)
		ARRAY_PUSH(&stalls, *stall);
	ARRAY_SORT(&stalls, stall_longest_first);
	stalls.count = MIN(stalls.count, worst->limit);
	ARRAY_FOR_EACH(stall, &stalls)
		TABLE_ROW(table, cell_uint(stall->latency_ns), cell_text(stall->what),
			  cell_uint(stall->time_ns), cell_uint(stall->pid), cell_uint(stall->tid),
			  cell_text(stall->comm), cell_uint(stall->address),
			  cell_if(stall->length, cell_uint(stall->length)), cell_text(stall->name),
			  STACK_CELLS(scene, stall->stack, true));
	ARRAY_FREE(&stalls);
}

static void add_faults(const struct scene *scene, struct table *table)
{
	const struct activity *activity = scene->activity;
	struct kind kinds[FAULT_KINDS];
	uint64_t count = 0;
	uint64_t timed = 0;

	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
		kinds[kind] = (struct kind){ fault_kind_name(kind),
					     tally_total(&activity->faulted, kind, FAULTED_COUNT),
					     activity->stalls.recent[kind].measured,
					     &activity->stalls.faults[kind] };
		count += kinds[kind].count;
		timed += kinds[kind].measured;
	}

	uint64_t sum_ns = add_kinds(table, kinds, FAULT_KINDS);

	scene_note_unavailable(scene, table, SOURCE_FAULTS, "Faults");
	if (timed)
		table_add_note(table,
			       "%s fault%s took about %s, %s of it in %s; scaled from the %s that "
			       "were timed.",
			       units_count(count).text, plural(count), units_duration(sum_ns).text,
			       share_text(total_ns(kinds), sum_ns).text, kinds->name,
			       units_count(timed).text);
	else if (scene->has_faults)
		table_add_note(table, "No fault was timed.");
}

static void add_calls(const struct scene *scene, struct table *lead)
{
	const struct histogram *calls = scene->activity->stalls.calls;
	struct kind kinds[MAP_CALLS];
	uint64_t count = 0;

	for (enum map_call call = 0; call < MAP_CALLS; call++) {
		kinds[call] = (struct kind){ map_call_name(call), calls[call].count,
					     calls[call].count, &calls[call] };
		count += calls[call].count;
	}

	uint64_t sum_ns =
		add_kinds(report_add_table(scene->report, &calls_schema), kinds, MAP_CALLS);

	scene_note_unavailable(scene, lead, SOURCE_MAPPINGS, "Mapping calls");
	if (scene->has_map && scene->trace->start.without_syscalls)
		table_add_note(lead, "Times of mapping calls%s unavailable: needs the full mode",
			       scene->trace->start.light ? " and of minor faults" : "");
	if (count)
		table_add_note(lead, "%s mapping call%s took %s, %s of it in %s.",
			       units_count(count).text, plural(count), units_duration(sum_ns).text,
			       share_text(total_ns(kinds), sum_ns).text, kinds->name);
}

static void render_stalls(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *lead = report_add_table(report, &faults_schema);

	add_faults(&scene, lead);
	add_calls(&scene, lead);
	add_worst(&scene, &worst_faults_schema, &scene.activity->stalls.worst_faults);
	add_worst(&scene, &worst_calls_schema, &scene.activity->stalls.worst_calls);
}

const struct view stalls_view = {
	.name = "stalls",
	.needs_call_results = true,
	.summary = "latency of faults and mapping calls, and the slowest",
	.render = render_stalls,
};
