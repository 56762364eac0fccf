/* The summary view: a line for each process, with rates in an interval and totals at the end. */
#include "view/common/damage.h"
#include "view/common/totals.h"
#include "view/common/vma_sizes.h"
#include "view/process/containers.h"

/* A column's key, its headings in an interval and at the end, and its type. */
#define SUMMARY_COLUMNS(X)                                                                         \
	X("pid", "PID", "PID", ID)                                                                 \
	X("inner_pid", NULL, NULL, ID)                                                             \
	X("comm", NULL, NULL, TEXT)                                                                \
	X("title", NULL, NULL, TEXT)                                                               \
	X(NULL, "COMM", "COMM", TEXT)                                                              \
	X("processes", NULL, NULL, COUNT)                                                          \
	X("exited", NULL, NULL, BOOL)                                                              \
	X("exit_ns", NULL, NULL, TIME)                                                             \
	X("vmas", "VMAS", "VMAS", COUNT)                                                           \
	X("vm_bytes", "VIRT", "VIRT", BYTES)                                                       \
	X("rss_bytes", "RSS", "RSS", BYTES)                                                        \
	X("rss_change_bytes", "CHANGE", NULL, BYTE_CHANGE)                                         \
	X("peak_rss_bytes", NULL, "PEAK", BYTES)                                                   \
	X("real_bytes", NULL, NULL, BYTES)                                                         \
	X("peak_real_bytes", NULL, NULL, BYTES)                                                    \
	X("hugetlb_bytes", NULL, NULL, BYTES)                                                      \
	X("cgroup", NULL, NULL, TEXT)                                                              \
	X("cgroup_bytes", NULL, NULL, BYTES)                                                       \
	X("cgroup_limit_bytes", NULL, NULL, BYTES)                                                 \
	X("minor_faults", NULL, "FAULTS", COUNT)                                                   \
	X("major_faults", NULL, "MAJOR", COUNT)                                                    \
	X("minor_faults_per_second", "FLT/s", NULL, COUNT)                                         \
	X("major_faults_per_second", "MAJ/s", NULL, COUNT)                                         \
	X("translation_entries", NULL, NULL, COUNT)                                                \
	X("waste_bytes", NULL, NULL, BYTES)                                                        \
	X("counted_translation_entries", NULL, NULL, COUNT)                                        \
	X("counted_waste_bytes", NULL, NULL, BYTES)                                                \
	X("entries_in_use", NULL, NULL, COUNT)                                                     \
	X("block_read_bytes", NULL, "DISK-RD", BYTES)                                              \
	X("block_write_bytes", NULL, "DISK-WR", BYTES)                                             \
	X("block_requests", NULL, NULL, COUNT)                                                     \
	X("block_bytes_per_second", "DISK/s", NULL, BYTES)                                         \
	X("block_latency_ns", "LAT", "LAT", DURATION)                                              \
	X("file_read_bytes", NULL, NULL, BYTES)                                                    \
	X("file_write_bytes", NULL, NULL, BYTES)                                                   \
	X("call_read_bytes", NULL, NULL, BYTES)                                                    \
	X("call_write_bytes", NULL, NULL, BYTES)                                                   \
	X("file_bytes_per_second", "FILE/s", NULL, BYTES)                                          \
	X("net_read_bytes", NULL, NULL, BYTES)                                                     \
	X("net_write_bytes", NULL, NULL, BYTES)                                                    \
	X("net_bytes_per_second", "NET/s", NULL, BYTES)                                            \
	X("lost_events", NULL, NULL, COUNT)                                                        \
	X("resyncs", NULL, NULL, COUNT)

#define INTERVAL_COLUMN(key, interval, final, type) { key, interval, COLUMN_##type },
#define FINAL_COLUMN(key, interval, final, type) { key, final, COLUMN_##type },

static const struct column interval_columns[] = { SUMMARY_COLUMNS(INTERVAL_COLUMN) };
static const struct column final_columns[] = { SUMMARY_COLUMNS(FINAL_COLUMN) };

static const struct table_schema interval_schema = { "summary", "Summary",
						     TABLE_COLUMNS(interval_columns), 0 };
const struct table_schema summary_table = { "summary", "Summary", TABLE_COLUMNS(final_columns), 0 };
/* A table of its own, so that a program can add up the rows of the other. */
const struct table_schema summary_total_table = { "summary_total", NULL,
						  TABLE_COLUMNS(final_columns), TABLE_NOT_IN_TEXT };

/* What the rates are taken from. */
struct counters {
	struct fault_counts faults;
	struct io_totals io;
};

struct line {
	const struct process *process; /* NULL for a line that stands for several */
	const char *label;
	uint64_t processes;
	bool has_sizes, is_total;
	bool has_namesake;
	const uint64_t *kernel_counters; /* or NULL */
	struct footprint footprint;
	uint64_t rss_change_bytes, peak_rss_bytes;
	struct counters now, before;
};

static void add_counters(struct counters *sum, const struct counters *more, int sign)
{
	sum->faults.minor += sign * more->faults.minor;
	sum->faults.major += sign * more->faults.major;
	sum->io.block_read_bytes += sign * more->io.block_read_bytes;
	sum->io.block_write_bytes += sign * more->io.block_write_bytes;
	sum->io.block_requests += sign * more->io.block_requests;
	sum->io.block_latency_sum_ns += sign * more->io.block_latency_sum_ns;
	sum->io.file_read_bytes += sign * more->io.file_read_bytes;
	sum->io.file_write_bytes += sign * more->io.file_write_bytes;
	sum->io.net_read_bytes += sign * more->io.net_read_bytes;
	sum->io.net_write_bytes += sign * more->io.net_write_bytes;
}

static struct line line_of(const struct scene *scene, const struct process *process)
{
	struct line line = {
		.process = process,
		.label = process->comm,
		.processes = 1,
		.has_sizes = true,
		.kernel_counters = process->counters,
		.footprint = process_footprint(process),
		.now = { process_faults(process),
			 io_model_process_totals(model_io(scene->context->model),
						 process->serial) },
	};

	if (!scene->has_pages && process->space)
		SPACE_FOR_EACH_VMA(vma, process->space) {
			struct vma_sizes stated = vma_sizes_of(scene, process->space, vma);

			line.footprint.sizes.rss_bytes += stated.resident_bytes;
			line.footprint.hugetlb_bytes += stated.hugetlb_bytes;
		}

	uint64_t resident = line.footprint.sizes.rss_bytes;

	line.peak_rss_bytes = MAX(process->peak_rss_bytes, resident);
	line.rss_change_bytes = resident - process->account.start_rss_bytes;
	if (!scene->context->final) {
		line.rss_change_bytes = resident - process->mark.rss_bytes;
		line.before = (struct counters){ process->mark.faults, process->mark.io };
	}
	return line;
}

/* The I/O of the folded processes is whatever the others leave of the total. */
static struct line others_line(const struct scene *scene)
{
	const struct others *others = &scene->processes->others;
	struct line line = { .label = "(others)",
			     .processes = others->count,
			     .now.io = io_model_totals(model_io(scene->context->model)) };

	if (!scene->context->final)
		line.before.io = scene->processes->io_at_mark;
	for (const struct process *kept = scene->processes->targets; kept; kept = kept->next) {
		struct line own = line_of(scene, kept);

		add_counters(&line.now, &own.now, -1);
		add_counters(&line.before, &own.before, -1);
	}
	line.now.faults = others->faults;
	line.before.faults =
		scene->context->final ? (struct fault_counts){ 0 } : others->faults_at_mark;
	return line;
}

static void add_to_total(struct line *total, const struct line *line)
{
	const struct footprint *more = &line->footprint;
	struct footprint *sum = &total->footprint;

	total->processes += line->processes;
	add_counters(&total->now, &line->now, 1);
	if (!line->process || !process_owns_space(line->process))
		return;
	sizes_add(&sum->sizes, &more->sizes, 1);
	sum->hugetlb_bytes += more->hugetlb_bytes;
	sum->entries_in_use += more->entries_in_use;
	sum->translation_entries += more->translation_entries;
	sum->waste_bytes += more->waste_bytes;
	sum->counted_translation_entries += more->counted_translation_entries;
	sum->counted_waste_bytes += more->counted_waste_bytes;
	total->rss_change_bytes += line->rss_change_bytes;
}

static uint64_t period_of(const struct scene *scene, const struct line *line)
{
	const struct trace_info *trace = scene->trace;

	if (!scene->context->final)
		return saturating_subtract(scene->context->time_ns, trace->interval_since_ns);
	if (!line->process)
		return saturating_subtract(scene->context->time_ns, trace->counting_since_ns);
	return saturating_subtract(scene_moment_of(scene, line->process),
				   MAX(trace->counting_since_ns, line->process->joined_ns));
}

static struct cell rate_cell(bool known, uint64_t now, uint64_t before, uint64_t period_ns)
{
	if (!known || !period_ns)
		return cell_null();
	return cell_real((double)saturating_subtract(now, before) * NS_PER_SECOND /
			 (double)period_ns);
}

static struct cell latency_cell(const struct io_totals *now, const struct io_totals *before)
{
	uint64_t requests = saturating_subtract(now->block_requests, before->block_requests);

	if (!requests)
		return cell_null();
	return cell_uint((now->block_latency_sum_ns - before->block_latency_sum_ns) / requests);
}

static const struct damage *damage_of(const struct scene *scene)
{
	return scene->context->final ? &scene->trace->damage : &scene->trace->interval_damage;
}

static struct cell counter_cell(const struct scene *scene, const struct line *line,
				enum counter counter)
{
	return line->kernel_counters && scene->trace->known_counters & 1U << counter
		       ? cell_uint(line->kernel_counters[counter])
		       : cell_null();
}

static void add_line(const struct scene *scene, struct table *table, const struct line *line)
{
	const struct process *process = line->process;
	const struct footprint *sizes = &line->footprint;
	const struct fault_counts *faults = &line->now.faults;
	const struct io_totals *io = &line->now.io;
	const struct io_totals *was = &line->before.io;
	const struct cgroup *cgroup = containers_cgroup_of(scene, process);
	struct cgroup_event usage = cgroup ? cgroup->usage : (struct cgroup_event){ 0 };
	uint64_t period_ns = period_of(scene, line);
	const char *title =
		process && *process->title && !scene->context->no_cmdline ? process->title : NULL;
	bool map = scene->has_map && line->has_sizes;
	bool pages = scene->has_pages && line->has_sizes;
	bool block = !trace_unavailable(scene->trace, SOURCE_BLOCK);
	bool files = !trace_unavailable(scene->trace, SOURCE_FILES);

	TABLE_ROW(table, process ? pid_cell(process) : cell_null(),
		  process && process->inner_pid ? cell_uint(process->inner_pid) : cell_null(),
		  cell_text(line->label), cell_text(title),
		  cell_text(title && line->has_namesake ? title : line->label),
		  cell_uint(line->processes), process ? cell_uint(process->exited) : cell_null(),
		  process && process->exited ? cell_uint(process->exit_ns) : cell_null(),
		  cell_if(map, cell_uint(sizes->sizes.vmas)),
		  cell_if(map, cell_uint(sizes->sizes.vm_bytes)),
		  cell_if(map && scene->has_sizes, cell_uint(sizes->sizes.rss_bytes)),
		  cell_if(pages, cell_int((int64_t)line->rss_change_bytes)),
		  cell_if(pages, cell_uint(line->peak_rss_bytes)),
		  cell_if(pages && line->is_total, cell_uint(totals_real_bytes(scene))),
		  cell_if(pages && line->is_total,
			  cell_uint(series_peak_real(model_series(scene->context->model)))),
		  cell_if(pages || sizes->hugetlb_bytes, cell_uint(sizes->hugetlb_bytes)),
		  cell_text(usage.path), cell_if(cgroup, cell_uint(usage.charge_bytes)),
		  cell_if(usage.limit_bytes, cell_uint(usage.limit_bytes)),
		  fault_cell(scene, faults->minor), fault_cell(scene, faults->major),
		  rate_cell(scene->has_faults, faults->minor, line->before.faults.minor, period_ns),
		  rate_cell(scene->has_faults, faults->major, line->before.faults.major, period_ns),
		  cell_if(map, cell_uint(sizes->translation_entries)),
		  cell_if(map, cell_uint(sizes->waste_bytes)),
		  cell_if(map, cell_uint(sizes->counted_translation_entries)),
		  cell_if(map, cell_uint(sizes->counted_waste_bytes)),
		  cell_if(pages, cell_uint(sizes->entries_in_use)),
		  cell_if(block, cell_uint(io->block_read_bytes)),
		  cell_if(block, cell_uint(io->block_write_bytes)),
		  cell_if(block, cell_uint(io->block_requests)),
		  rate_cell(block, io->block_read_bytes + io->block_write_bytes,
			    was->block_read_bytes + was->block_write_bytes, period_ns),
		  latency_cell(io, was), cell_if(files, cell_uint(io->file_read_bytes)),
		  cell_if(files, cell_uint(io->file_write_bytes)),
		  counter_cell(scene, line, COUNTER_CALL_READ),
		  counter_cell(scene, line, COUNTER_CALL_WRITE),
		  rate_cell(files, io->file_read_bytes + io->file_write_bytes,
			    was->file_read_bytes + was->file_write_bytes, period_ns),
		  cell_if(files, cell_uint(io->net_read_bytes)),
		  cell_if(files, cell_uint(io->net_write_bytes)),
		  rate_cell(files, io->net_read_bytes + io->net_write_bytes,
			    was->net_read_bytes + was->net_write_bytes, period_ns),
		  cell_uint(damage_lost(damage_of(scene))), cell_uint(damage_of(scene)->resyncs));
}

static void add_total(const struct scene *scene, struct table *summary, struct line *total)
{
	total->peak_rss_bytes = series_peak_rss(model_series(scene->context->model));
	add_line(scene, report_add_table(scene->report, &summary_total_table), total);
	if (total->processes < 2 || !scene->has_pages || !scene->has_faults)
		return;
	table_add_note(summary,
		       "%s processes had at most %s at once, with each page counted once, and took "
		       "%s faults (%s major).",
		       units_count(total->processes).text,
		       units_bytes(series_peak_real(model_series(scene->context->model))).text,
		       units_count(total->now.faults.minor + total->now.faults.major).text,
		       units_count(total->now.faults.major).text);
}

/* The targets that the user named come first, and then the largest, as text shows only a few. */
static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left;
	const struct line *b = right;

	if (a->process->pinned != b->process->pinned)
		return a->process->pinned ? -1 : 1;
	if (!a->process->pinned && a->peak_rss_bytes != b->peak_rss_bytes)
		return COMPARE(b->peak_rss_bytes, a->peak_rss_bytes);
	return COMPARE(a->process->serial, b->process->serial);
}

/* In bytes, with a fault taken for a small page. */
static uint64_t activity_of(const struct line *line)
{
	struct counters done = line->now;

	add_counters(&done, &line->before, -1);
	return (done.faults.minor + done.faults.major) * 4 * KIB +
	       absolute((int64_t)line->rss_change_bytes) + done.io.block_read_bytes +
	       done.io.block_write_bytes + done.io.file_read_bytes + done.io.file_write_bytes +
	       done.io.net_read_bytes + done.io.net_write_bytes;
}

static int busiest_first(const void *left, const void *right)
{
	return COMPARE(activity_of(right), activity_of(left)) ?: compare_lines(left, right);
}

typedef ARRAY(struct line) line_list;

static void mark_namesakes(line_list *lines)
{
	struct id_map by_name = { 0 };

	ARRAY_FOR_EACH(line, lines) {
		struct line *earlier = id_map_put(&by_name, hash_text(line->label), line);

		if (earlier)
			earlier->has_namesake = line->has_namesake = true;
	}
	id_map_clear(&by_name, NULL);
}

static void note_heap_cost(const struct scene *scene, struct table *table)
{
	uint64_t calls =
		scene->activity->counters[COUNTER_HEAP_CALLS] - scene->activity->heap_calls_at_mark;

	if (calls && !scene->context->final)
		table_add_note(table,
			       "--heap added about %s to the targets in this interval; --heap-for "
			       "limits it.",
			       units_duration(calls * HEAP_CALL_NS).text);
}

static void render_summary(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	const struct others *others = &scene.processes->others;
	struct table *table =
		report_add_table(report, context->final ? &summary_table : &interval_schema);
	struct line total = { .label = "(total)",
			      .has_sizes = true,
			      .is_total = true,
			      .kernel_counters = scene.activity->counters };
	line_list lines = { 0 };

	SCENE_FOR_EACH_PROCESS(process, &scene)
		ARRAY_PUSH(&lines, line_of(&scene, process));
	mark_namesakes(&lines);
	ARRAY_SORT(&lines, context->final ? compare_lines : busiest_first);
	if (context->final ? others->count : others->in_interval)
		ARRAY_PUSH(&lines, others_line(&scene));
	ARRAY_FOR_EACH(line, &lines) {
		add_line(&scene, table, line);
		add_to_total(&total, line);
	}
	ARRAY_FREE(&lines);
	if (context->final)
		add_total(&scene, table, &total);
	containers_describe(&scene, table);
	note_heap_cost(&scene, table);
	damage_note(table, scene.trace, damage_of(&scene),
		    context->final ? "in all" : "in this interval");
}

const struct view summary_view = {
	.name = "summary",
	.summary = "size, faults and I/O of each process",
	.render = render_summary,
};
