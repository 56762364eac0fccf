#include "diff/measure.h"

#include "diff/parts.h"
#include "diff/timings.h"
#include "model/parts.h"
#include "view/common/tables.h"
#include "view/common/totals.h"

/* A metric is the sum of these columns over a table's rows. */
struct column_sum {
	enum metric metric;
	const struct table_schema *table;
	const char *key;
};

static const struct column_sum trace_sums[] = {
	{ METRIC_PEAK_RSS, &summary_total_table, "peak_rss_bytes" },
	{ METRIC_FINAL_RSS, &summary_total_table, "rss_bytes" },
	{ METRIC_PEAK_REAL, &summary_total_table, "peak_real_bytes" },
	{ METRIC_FINAL_REAL, &summary_total_table, "real_bytes" },
	{ METRIC_HEAP_LIVE, &heap_stacks_table, "live_bytes" },
	{ METRIC_HEAP_PINNED, &heap_stacks_table, "pinned_bytes" },
	{ METRIC_FINAL_VM, &summary_total_table, "vm_bytes" },
	{ METRIC_FINAL_VMAS, &summary_total_table, "vmas" },
	{ METRIC_FAULTS, &summary_total_table, "minor_faults" },
	{ METRIC_FAULTS, &summary_total_table, "major_faults" },
	{ METRIC_MINOR_FAULTS, &summary_total_table, "minor_faults" },
	{ METRIC_MAJOR_FAULTS, &summary_total_table, "major_faults" },
	{ METRIC_REFAULTS, &refaults_table, "refaults" },
	{ METRIC_TRANSLATION_ENTRIES, &summary_total_table, "translation_entries" },
	{ METRIC_BLOCK_READ, &summary_total_table, "block_read_bytes" },
	{ METRIC_BLOCK_WRITE, &summary_total_table, "block_write_bytes" },
	{ METRIC_BLOCK_REQUESTS, &summary_total_table, "block_requests" },
	{ METRIC_FILE_READ, &summary_total_table, "file_read_bytes" },
	{ METRIC_FILE_WRITE, &summary_total_table, "file_write_bytes" },
	{ METRIC_NET_READ, &summary_total_table, "net_read_bytes" },
	{ METRIC_NET_WRITE, &summary_total_table, "net_write_bytes" },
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
	{ METRIC_PEAK_RSS, PART_STACK, &peak_stacks_table, "resident_bytes", "made_by", NULL },
	{ METRIC_PEAK_REAL, PART_STACK, &peak_stacks_table, "real_bytes", "made_by", NULL },
	{ METRIC_HEAP_LIVE, PART_STACK, &heap_stacks_table, "live_bytes", NULL, NULL },
	{ METRIC_HEAP_PINNED, PART_STACK, &heap_stacks_table, "pinned_bytes", NULL, NULL },
	{ METRIC_FINAL_RSS, PART_STACK, &stacks_table, "resident_bytes", "made_by", NULL },
	{ METRIC_FINAL_VM, PART_STACK, &stacks_table, "mapped_bytes", "made_by", NULL },
	{ METRIC_FINAL_VMAS, PART_STACK, &stacks_table, "mappings", "made_by", NULL },
	{ METRIC_FINAL_RSS, PART_MAPPING, &vmas_table, "resident_bytes", "name", NULL },
	{ METRIC_FINAL_VM, PART_MAPPING, &vmas_table, "size_bytes", "name", NULL },
	{ METRIC_FINAL_VMAS, PART_MAPPING, &vmas_table, NULL, "name", NULL },
	{ METRIC_FAULTS, PART_STACK, &fault_stacks_table, "faults", "kind", NULL },
	{ METRIC_FAULTS, PART_MAPPING, &vmas_table, "faults", "name", NULL },
	{ METRIC_MAJOR_FAULTS, PART_MAPPING, &vmas_table, "major_faults", "name", NULL },
	{ METRIC_REFAULTS, PART_STACK, &release_stacks_table, "refaults", "released_by", NULL },
	{ METRIC_TRANSLATION_ENTRIES, PART_PROCESS, &summary_table, "translation_entries", "comm",
	  NULL },
	{ METRIC_BLOCK_READ, PART_FILE, &io_files_table, "block_read_bytes", "name", NULL },
	{ METRIC_BLOCK_WRITE, PART_FILE, &io_files_table, "block_write_bytes", "name", NULL },
	{ METRIC_BLOCK_REQUESTS, PART_PROCESS, &summary_table, "block_requests", "comm", NULL },
	{ METRIC_FILE_READ, PART_FILE, &io_files_table, "read_bytes", "name", row_is_disk_file },
	{ METRIC_FILE_WRITE, PART_FILE, &io_files_table, "write_bytes", "name", row_is_disk_file },
	{ METRIC_FILE_TIME, PART_FILE, &io_files_table, "call_ns", "name", row_is_disk_file },
	{ METRIC_NET_READ, PART_PROCESS, &summary_table, "net_read_bytes", "comm", NULL },
	{ METRIC_NET_WRITE, PART_PROCESS, &summary_table, "net_write_bytes", "comm", NULL },
};

static void add_column(struct figure *figure, const struct table *table, const char *key)
{
	for (size_t row = 0; table && row < table_row_count(table); row++) {
		struct figure more = figure_in(table, row, key);

		figure->known |= more.known;
		figure->value = saturating_add(figure->value, more.value);
	}
}

static uint64_t count_huge_vmas(const struct table *vmas)
{
	uint64_t count = 0;

	for (size_t row = 0; vmas && row < table_row_count(vmas); row++)
		count += figure_in(vmas, row, "size_bytes").value >= 2 * MIB;
	return count;
}

static void take_view(struct run *run, const struct view_context *context, const struct view *view)
{
	struct report report = { 0 };

	view_render(view, context, &report);
	for (const struct column_sum *sum = trace_sums; sum < trace_sums + ARRAY_SIZE(trace_sums);
	     sum++)
		add_column(&run->figures[sum->metric], report_table(&report, sum->table), sum->key);
	for (size_t i = 0; i < ARRAY_SIZE(trace_parts); i++)
		parts_add_table(run, trace_parts[i].metric, &trace_parts[i], &report);
	run->huge_vmas += count_huge_vmas(report_table(&report, &vmas_table));
	report_clear(&report);
}

static void take_trace(struct run *run, const struct view_context *context)
{
	static const struct view *const needed[] = { &summary_view, &peak_view,  &growth_view,
						     &maps_view,    &churn_view, &io_view,
						     &heap_view };
	const struct sizes *most = &model_series(context->model)->most;
	const struct process *first = model_processes(context->model)->targets;
	struct scene scene = scene_of(context, NULL);

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		take_view(run, context, needed[i]);
	if (run->figures[METRIC_PEAK_RSS].known) {
		run->figures[METRIC_PEAK_VM] = (struct figure){ true, most->vm_bytes };
		run->figures[METRIC_PEAK_VMAS] = (struct figure){ true, most->vmas };
	}
	run->peak_is_lower_bound = run->lost_events && totals_peak_is_lower_bound(&scene);
	run->exited = first && first->pinned && first->exited;
	run->exit_status = run->exited ? first->exit_status : 0;
}

/* The figures of a trace stand, where a snapshot was taken at its end. */
static void take_sharing(struct run *run, const struct view_context *context)
{
	struct report report = { 0 };

	view_render(&sharing_view, context, &report);

	const struct table *processes = report_table(&report, &processes_table);

	for (size_t i = 0; i < ARRAY_SIZE(snapshot_columns); i++) {
		enum metric metric = snapshot_columns[i].metric;
		const char *key = snapshot_columns[i].key;
		const struct part_source sources[] = {
			{ metric, PART_MAPPING, &files_table, key, "name", row_sums_processes },
			{ metric, PART_PROCESS, &processes_table, key, "name", row_is_one_process },
		};

		if (run->figures[metric].known || !processes)
			continue;
		run->figures[metric] = figure_in(processes, table_row_count(processes) - 1, key);
		for (size_t j = 0; j < ARRAY_SIZE(sources); j++)
			parts_add_table(run, metric, &sources[j], &report);
	}
	report_clear(&report);
}

static void take_tree(struct run *run, const struct view_context *context)
{
	struct report report = { 0 };

	view_render(&tree_view, context, &report);
	run->figures[METRIC_USED_MEMORY] = parts_add_tree(
		&run->parts[METRIC_USED_MEMORY][PART_NODE], report_table(&report, &tree_table));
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

	if (peak != METRIC_PEAK_RSS) /* whose stacks the model keeps */
		view_render(&growth_view, context, &report);
	view_render(&maps_view, context, &report);
	for (size_t i = 0; i < ARRAY_SIZE(trace_parts); i++)
		if (trace_parts[i].metric == peak + 1)
			parts_add_table(run, peak, &trace_parts[i], &report);
	report_clear(&report);
}
