/* The sharing view: who shares which pages, by process and by file. */
#include "base/cleanup.h"
#include "base/units.h"
#include "view/snapshot/selection.h"

static const struct column process_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "name", "NAME", COLUMN_TEXT },
	{ "parent_pid", NULL, COLUMN_ID },
	{ "cgroup", NULL, COLUMN_TEXT },
	{ "page_table_bytes", NULL, COLUMN_BYTES },
	MEASURE_COLUMNS(IN_TEXT),
	{ "cmdline", NULL, COLUMN_TEXT },
};

static const struct column file_columns[] = {
	{ "pid", NULL, COLUMN_ID },      { "processes", "PROCS", COLUMN_COUNT },
	MEASURE_COLUMNS(IN_TEXT),        { "name", "FILE", COLUMN_PATH },
	{ "device", NULL, COLUMN_TEXT }, { "inode", NULL, COLUMN_ID },
};

static const struct column skipped_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "name", "NAME", COLUMN_PATH },
	{ "reason", "REASON", COLUMN_TEXT },
};

const struct table_schema processes_table = { "processes", "Sharing by process",
					      TABLE_COLUMNS(process_columns), 0 };
const struct table_schema files_table = { "files", "Sharing by file", TABLE_COLUMNS(file_columns),
					  0 };
static const struct table_schema skipped_schema = { "skipped", "Left out of the snapshot",
						    TABLE_COLUMNS(skipped_columns), 0 };

struct process_row {
	const struct snapshot_process *process;
	struct measures measures;
};

static int compare_process_rows(const void *left, const void *right)
{
	const struct process_row *a = left, *b = right;

	return selection_compare(&a->measures, &b->measures)
		       ?: COMPARE(a->process->pid, b->process->pid);
}

static int compare_uses(const void *left, const void *right)
{
	const struct file_use *a = *(const void *const *)left, *b = *(const void *const *)right;

	return COMPARE(a->process != NULL, b->process != NULL)
		?: selection_compare(&a->measures, &b->measures)
		?: COMPARE(a->first, b->first);
}

static struct unit_text size_text(const struct measures *measures, enum measure measure)
{
	return units_bytes(measure_whole(measures->of[measure]));
}

static void note_total(const struct selection *selection, struct table *table, size_t count,
		       const struct measures *total)
{
	const char *file = selection->context->filter->file;
	const char *processes = count == 1 ? "process has" : "processes have";

	if (file)
		table_add_note(table, "Counting only the files that match %s.", file);
	if (selection->snapshot->about.has_frames)
		table_add_note(table,
			       "%zu %s %s resident: %s with shared pages counted once (EFF.RES), "
			       "and %s of the machine's memory (PSS).",
			       count, processes, size_text(total, MEASURE_RESIDENT).text,
			       size_text(total, MEASURE_EFFECTIVE_RESIDENT).text,
			       size_text(total, MEASURE_PSS).text);
	else
		table_add_note(table, "%zu %s %s resident, and %s of the machine's memory (PSS).",
			       count, processes, size_text(total, MEASURE_RESIDENT).text,
			       size_text(total, MEASURE_PSS).text);
	if (total->of[MEASURE_SWAPPED] > 0 || total->of[MEASURE_HUGETLB] > 0)
		table_add_note(table, "Mapped but not resident: %s in swap, %s in hugetlb pages.",
			       size_text(total, MEASURE_SWAPPED).text,
			       size_text(total, MEASURE_HUGETLB).text);
}

static void note_gaps(const struct selection *selection, struct table *table)
{
	const struct snapshot *snapshot = selection->snapshot;

	snapshot_note_state(snapshot, table);
	if (!snapshot->taken)
		return;
	if (snapshot->about.scope == SNAPSHOT_IMPORTED)
		table_add_note(table, "This file has no pages; see --view tree.");
	else if (!snapshot->processes.count)
		table_add_note(table, "No process was left when the snapshot was taken. To catch a "
				      "command while it runs, end the trace with -d or a signal.");
	else if (!selection->mappings.count)
		table_add_note(table, "No mapping that could be read matches the options.");
	else if (!snapshot->about.has_frames)
		table_add_note(table,
			       "Unavailable without CAP_SYS_ADMIN, which shows page frames: "
			       "effective mapped, sole mapped and effective resident, and the PSS "
			       "of sections and symbols. Run as root for those.");
}

static struct process_row measure_process(const struct selection *selection,
					  const struct snapshot_process *process)
{
	struct process_row row = { .process = process };

	ARRAY_FOR_EACH(mapping, &process->mappings)
		if (filter_admits_file(selection->context->filter, mapping->file->name))
			measures_add(&row.measures, &mapping->measures, 1);
	return row;
}

static void add_process_row(const struct selection *selection, struct table *table,
			    const struct process_row *row)
{
	const struct snapshot_process *process = row->process;
	bool has_cmdline = *process->cmdline && !selection->context->drill_down.no_cmdline;

	TABLE_ROW(table, cell_uint(process->pid), cell_text(process->comm),
		  cell_uint(process->parent_pid),
		  cell_if(*process->cgroup, cell_text(process->cgroup)),
		  cell_uint(process->page_table_bytes),
		  MEASURE_CELLS(selection, &row->measures, WHOLE_VMAS),
		  cell_if(has_cmdline, cell_text(process->cmdline)));
}

static void add_processes(const struct selection *selection)
{
	struct table *table = report_add_table(selection->report, &processes_table);
	ARRAY(struct process_row) rows = { 0 };
	struct measures total = { 0 };
	uint64_t page_tables = 0;

	note_gaps(selection, table);
	ARRAY_FOR_EACH(process, &selection->snapshot->processes) {
		struct process_row row = measure_process(selection, *process);

		if (row.measures.of[MEASURE_VM] > 0 && selection_has_process(selection, *process))
			ARRAY_PUSH(&rows, row);
	}
	ARRAY_SORT(&rows, compare_process_rows);
	ARRAY_FOR_EACH(row, &rows) {
		add_process_row(selection, table, row);
		measures_add(&total, &row->measures, 1);
		page_tables += row->process->page_table_bytes;
	}
	if (rows.count)
		note_total(selection, table, rows.count, &total);
	if (rows.count && !selection->context->drill_down.brief)
		TABLE_ROW(table, cell_null(), cell_text("total"), cell_null(), cell_null(),
			  cell_uint(page_tables), MEASURE_CELLS(selection, &total, WHOLE_VMAS),
			  cell_null());
	ARRAY_FREE(&rows);
}

static void add_file_row(const struct selection *selection, struct table *table,
			 const struct file_use *use)
{
	const struct snapshot_file *file = use->file;
	bool is_file = !snapshot_file_is_anonymous(file);
	AUTO_FREE char *device =
		xasprintf("%u:%u", DEVICE_MAJOR(file->device), DEVICE_MINOR(file->device));

	TABLE_ROW(table, pid_or_sum(use->process), cell_uint(use->processes),
		  MEASURE_CELLS(selection, &use->measures, WHOLE_VMAS), cell_text(file->name),
		  cell_if(is_file, cell_text(device)), cell_if(is_file, cell_uint(file->inode)));
}

static void add_files(const struct selection *selection)
{
	struct table *table = report_add_table(selection->report, &files_table);
	ARRAY(const void *) uses = { 0 };

	ARRAY_FOR_EACH(use, &selection->sums)
		ARRAY_PUSH(&uses, use);
	ARRAY_FOR_EACH(use, &selection->parts)
		if (!selection->context->drill_down.brief)
			ARRAY_PUSH(&uses, use);
	ARRAY_SORT(&uses, compare_uses);
	ARRAY_FOR_EACH(use, &uses)
		add_file_row(selection, table, *use);
	ARRAY_FREE(&uses);
}

static void add_skipped(const struct selection *selection)
{
	struct table *table = report_add_table(selection->report, &skipped_schema);

	ARRAY_FOR_EACH(each, &selection->snapshot->processes)
		if (*(*each)->problem)
			TABLE_ROW(table, cell_uint((*each)->pid), cell_text((*each)->comm),
				  cell_text((*each)->problem));
	if (table_row_count(table))
		table_add_note(table, "%zu of %zu processes are in no other table.",
			       table_row_count(table), selection->snapshot->processes.count);
	ARRAY_FOR_EACH(use, &selection->sums)
		if (*use->file->problem)
			TABLE_ROW(table, cell_null(), cell_text(use->file->name),
				  cell_text(use->file->problem));
}

static void render_sharing(const struct view_context *context, struct report *report)
{
	struct selection selection;

	selection_init(&selection, context, report);
	add_processes(&selection);
	sharing_add_workers(&selection);
	add_files(&selection);
	sharing_add_ranges(&selection, RANGE_SECTION);
	sharing_add_ranges(&selection, RANGE_SYMBOL);
	add_skipped(&selection);
	selection_deinit(&selection);
}

const struct view sharing_view = {
	.name = "sharing",
	.summary = "who shares which pages in a snapshot, from processes down to symbols",
	.render = render_sharing,
};
