#include "diff/run.h"

#include "diff/parts.h"
#include "diff/timings.h"
#include "model/parts.h"

/* A metric is the sum of these columns over a table's rows. */
struct column_sum {
	enum metric metric;
	const char *table, *key;
};

static const struct column_sum trace_sums[] = {
	{ METRIC_PEAK_RSS, "summary_total", "peak_rss_bytes" },
	{ METRIC_FINAL_RSS, "summary_total", "rss_bytes" },
	{ METRIC_FINAL_VM, "summary_total", "vm_bytes" },
	{ METRIC_FINAL_VMAS, "summary_total", "vmas" },
	{ METRIC_FAULTS, "summary_total", "minor_faults" },
	{ METRIC_FAULTS, "summary_total", "major_faults" },
	{ METRIC_MINOR_FAULTS, "summary_total", "minor_faults" },
	{ METRIC_MAJOR_FAULTS, "summary_total", "major_faults" },
	{ METRIC_REFAULTS, "refaults", "refaults" },
	{ METRIC_TRANSLATION_ENTRIES, "summary_total", "translation_entries" },
	{ METRIC_BLOCK_READ, "summary_total", "block_read_bytes" },
	{ METRIC_BLOCK_WRITE, "summary_total", "block_write_bytes" },
	{ METRIC_BLOCK_REQUESTS, "summary_total", "block_requests" },
	{ METRIC_FILE_READ, "summary_total", "file_read_bytes" },
	{ METRIC_FILE_WRITE, "summary_total", "file_write_bytes" },
	{ METRIC_NET_READ, "summary_total", "net_read_bytes" },
	{ METRIC_NET_WRITE, "summary_total", "net_write_bytes" },
};

/* The columns of a snapshot's processes and files. */
static const struct {
	enum metric metric;
	const char *key;
} snapshot_columns[] = {
	{ METRIC_FINAL_RSS, "resident_bytes" },
	{ METRIC_FINAL_VM, "vm_bytes" },
	{ METRIC_EFFECTIVE_RSS, "effective_resident_bytes" },
	{ METRIC_PSS, "pss_bytes" },
	{ METRIC_SWAPPED, "swapped_bytes" },
};

static const struct part_source trace_parts[] = {
	{ METRIC_FINAL_RSS, PART_STACK, "stacks", "resident_bytes", "made_by", NULL },
	{ METRIC_FINAL_VM, PART_STACK, "stacks", "mapped_bytes", "made_by", NULL },
	{ METRIC_FINAL_VMAS, PART_STACK, "stacks", "mappings", "made_by", NULL },
	{ METRIC_FINAL_RSS, PART_MAPPING, "vmas", "resident_bytes", "name", NULL },
	{ METRIC_FINAL_VM, PART_MAPPING, "vmas", "size_bytes", "name", NULL },
	{ METRIC_FINAL_VMAS, PART_MAPPING, "vmas", NULL, "name", NULL },
	{ METRIC_FAULTS, PART_STACK, "fault_stacks", "faults", "kind", NULL },
	{ METRIC_FAULTS, PART_MAPPING, "vmas", "faults", "name", NULL },
	{ METRIC_MAJOR_FAULTS, PART_MAPPING, "vmas", "major_faults", "name", NULL },
	{ METRIC_REFAULTS, PART_STACK, "release_stacks", "refaults", "released_by", NULL },
	{ METRIC_TRANSLATION_ENTRIES, PART_PROCESS, "summary", "translation_entries", "comm",
	  NULL },
	{ METRIC_BLOCK_READ, PART_FILE, "io_files", "block_read_bytes", "name", NULL },
	{ METRIC_BLOCK_WRITE, PART_FILE, "io_files", "block_write_bytes", "name", NULL },
	{ METRIC_BLOCK_REQUESTS, PART_PROCESS, "summary", "block_requests", "comm", NULL },
	{ METRIC_FILE_READ, PART_FILE, "io_files", "read_bytes", "name", row_is_disk_file },
	{ METRIC_FILE_WRITE, PART_FILE, "io_files", "write_bytes", "name", row_is_disk_file },
	{ METRIC_FILE_TIME, PART_FILE, "io_files", "call_ns", "name", row_is_disk_file },
	{ METRIC_NET_READ, PART_PROCESS, "summary", "net_read_bytes", "comm", NULL },
	{ METRIC_NET_WRITE, PART_PROCESS, "summary", "net_write_bytes", "comm", NULL },
};

void run_clear(struct run *run)
{
	for (enum metric metric = 0; metric < METRICS; metric++) {
		for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
			parts_clear(&run->parts[metric][kind]);
		distribution_clear(&run->distributions[metric]);
	}
	timings_clear(&run->latencies);
	timings_clear(&run->functions);
	report_clear(&run->stacks);
}

static void render(const char *view, const struct view_context *context, struct report *report)
{
	report->view = view;
	view_find(view)->render(context, report);
}

/* The run keeps the tables that hold stacks. */
static void dispose_of(struct run *run, struct report *report)
{
	struct report rest = { 0 };

	ARRAY_FOR_EACH(table, &report->tables) {
		struct report *home = table_cell(*table, 0, "frames") ? &run->stacks : &rest;

		ARRAY_PUSH(&home->tables, *table);
	}
	ARRAY_FREE(&report->tables);
	report_clear(&rest);
}

static void add_column(struct figure *figure, const struct table *table, const char *key)
{
	for (size_t row = 0; table && row < table_row_count(table); row++) {
		struct figure more = figure_of_cell(table_cell(table, row, key));

		figure->known |= more.known;
		figure->value = saturating_add(figure->value, more.value);
	}
}

static uint64_t count_huge_vmas(const struct table *vmas)
{
	uint64_t count = 0;

	for (size_t row = 0; vmas && row < table_row_count(vmas); row++)
		count += figure_of_cell(table_cell(vmas, row, "size_bytes")).value >= 2 * MIB;
	return count;
}

static void take_trace(struct run *run, const struct view_context *context)
{
	static const char *const needed[] = { "summary", "growth", "maps", "churn", "io" };
	struct report report = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		render(needed[i], context, &report);
	for (const struct column_sum *sum = trace_sums; sum < trace_sums + ARRAY_SIZE(trace_sums);
	     sum++)
		add_column(&run->figures[sum->metric], report_find_table(&report, sum->table),
			   sum->key);
	for (size_t i = 0; i < ARRAY_SIZE(trace_parts); i++)
		parts_add_table(&run->parts[trace_parts[i].metric][trace_parts[i].kind],
				&trace_parts[i], &report);
	run->huge_vmas = count_huge_vmas(report_find_table(&report, "vmas"));
	dispose_of(run, &report);
}

/* The figures of a trace stand, where a snapshot was taken at its end. */
static void take_sharing(struct run *run, const struct view_context *context)
{
	struct report report = { 0 };

	render("sharing", context, &report);

	const struct table *processes = report_find_table(&report, "processes");

	for (size_t i = 0; i < ARRAY_SIZE(snapshot_columns); i++) {
		enum metric metric = snapshot_columns[i].metric;
		const char *key = snapshot_columns[i].key;
		const struct part_source sources[] = {
			{ metric, PART_MAPPING, "files", key, "name", row_sums_processes },
			{ metric, PART_PROCESS, "processes", key, "name", row_is_one_process },
		};

		if (run->figures[metric].known || !processes)
			continue;
		run->figures[metric] =
			figure_of_cell(table_cell(processes, table_row_count(processes) - 1, key));
		for (size_t j = 0; j < ARRAY_SIZE(sources); j++)
			parts_add_table(&run->parts[metric][sources[j].kind], &sources[j], &report);
	}
	report_clear(&report);
}

static void take_tree(struct run *run, const struct view_context *context)
{
	struct report report = { 0 };

	render("tree", context, &report);
	run->figures[METRIC_USED_MEMORY] = parts_add_tree(
		&run->parts[METRIC_USED_MEMORY][PART_NODE], report_find_table(&report, "tree"));
	report_clear(&report);
}

void run_take_final(struct run *run, const struct view_context *context)
{
	const struct trace_info *trace = model_trace(context->model);
	const struct snapshot *snapshot = model_snapshot(context->model);

	run->duration_ns = saturating_subtract(context->time_ns, trace->counting_since_ns);
	run->lost_events = damage_lost(&trace->damage);
	take_trace(run, context);
	if (snapshot->taken && snapshot->about.scope != SNAPSHOT_IMPORTED)
		take_sharing(run, context);
	if (snapshot->taken && snapshot->about.scope != SNAPSHOT_CHOSEN)
		take_tree(run, context);
	timings_take_latencies(run, context->model);
	if (call_model_has_functions(model_calls(context->model)))
		timings_take_functions(run, context->model);
}

void run_take_peak(struct run *run, const struct view_context *context, enum metric peak)
{
	struct report report = { 0 };

	render("growth", context, &report);
	render("maps", context, &report);
	for (size_t i = 0; i < ARRAY_SIZE(trace_parts); i++)
		if (trace_parts[i].metric == peak + 1)
			parts_add_table(&run->parts[peak][trace_parts[i].kind], &trace_parts[i],
					&report);
	dispose_of(run, &report);
}

const struct timing *run_find_function(const struct run *run, const char *name)
{
	return id_map_get(&run->functions, hash_function_name(name, strlen(name)));
}

const char *part_kind_name(enum part_kind kind)
{
	static const char *const names[] = { "stack", "mapping",  "process",
					     "file",  "function", "node" };

	return names[kind];
}
