/* The churn view: memory that was given back to the kernel, only to be faulted in again. */
#include "view/common/stack_cells.h"

#define SHOWN_PROCESSES 5
#define SHOWN_STACKS 3
#define SHOWN_PAIRS 2

static const struct column process_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "comm", "COMM", COLUMN_TEXT },
	{ "released_bytes", "RELEASED", COLUMN_BYTES },
	{ "refaults", "REFAULTS", COLUMN_COUNT },
	{ "refaulted_bytes", "REFAULTED", COLUMN_BYTES },
	{ "refault_ns", "IN-FAULTS", COLUMN_DURATION },
	{ "release_ns", "IN-CALLS", COLUMN_DURATION },
	{ "lazy_bytes", "LAZILY-FREED", COLUMN_BYTES },
	{ "lazy_refaults", "REFAULTS", COLUMN_COUNT },
};

static const struct column release_columns[] = {
	{ "released_bytes", "RELEASED", COLUMN_BYTES },
	{ "refaults", "REFAULTS", COLUMN_COUNT },
	{ "calls", "CALLS", COLUMN_COUNT },
	{ "released_by", "BY", COLUMN_TEXT },
	SAMPLED_STACK_COLUMNS,
};

static const struct column refault_columns[] = {
	{ "refaults", "REFAULTS", COLUMN_COUNT },
	{ "refaulted_bytes", "REFAULTED", COLUMN_BYTES },
	{ "scaled", NULL, COLUMN_BOOL },
	{ NULL, "", COLUMN_TEXT },
	FRAME_COLUMNS,
	{ "truncated", NULL, COLUMN_BOOL },
	{ NULL, "touched by", COLUMN_LIST },
	{ "release_frames", NULL, COLUMN_LIST },
	{ NULL, "released by", COLUMN_LIST },
};

const struct table_schema refaults_table = { "refaults", "Churn", TABLE_COLUMNS(process_columns),
					     SHOWN_PROCESSES };
const struct table_schema release_stacks_table = { "release_stacks", "Who gave memory back",
						   TABLE_COLUMNS(release_columns), SHOWN_STACKS };
const struct table_schema refault_stacks_table = { "refault_stacks", "Who touched it again",
						   TABLE_COLUMNS(refault_columns), SHOWN_PAIRS };

/* Only a sample of faults is timed. If no refault was, first touches cost about the same. */
static struct cell refault_time(const struct scene *scene, const struct churn *churn)
{
	const struct histogram *similar = &scene->activity->stalls.faults[FAULT_KIND_FIRST_TOUCH];
	double mean_ns = churn->timed_faults ? (double)churn->timed_ns / (double)churn->timed_faults
					     : histogram_mean(similar);
	double total_ns = mean_ns * (double)churn->faults;

	if (!scene->has_faults || (churn->faults && mean_ns == 0) || total_ns >= 0x1p63)
		return cell_null();
	return cell_uint((uint64_t)total_ns);
}

static void add_process(const struct scene *scene, struct table *table, struct cell pid,
			const char *comm, const struct churn *churn)
{
	bool known = scene->has_pages && scene->has_faults;

	TABLE_ROW(table, pid, cell_text(comm), resident_cell(scene, churn->released_bytes),
		  cell_if(known, cell_uint(churn->refaulted_pages)),
		  cell_if(known, cell_uint(churn->refaulted_pages * scene->page_size)),
		  refault_time(scene, churn),
		  cell_if(scene->has_pages && !scene->trace->start.without_syscalls,
			  cell_uint(churn->release_ns)),
		  resident_cell(scene, churn->lazy_bytes),
		  cell_if(known, cell_uint(churn->lazy_refaulted_pages)));
}

static int most_refaults_first(const void *left, const void *right)
{
	const struct process *a = *(const void *const *)left;
	const struct process *b = *(const void *const *)right;
	int order = COMPARE(b->account.churn.refaulted_pages, a->account.churn.refaulted_pages);

	return order ? order : COMPARE(a->serial, b->serial);
}

/* The pages that came back after glibc's free() had returned them to the kernel. */
static uint64_t refaults_after_free(const struct scene *scene)
{
	tally_rows rows = tally_list(&scene->activity->released, RELEASED_REFAULTS);
	uint64_t pages = 0;

	ARRAY_FOR_EACH(row, &rows)
		if (stack_has_frame(scene, row->stack, "free (libc.so"))
			pages += row->values.of[RELEASED_REFAULTS];
	ARRAY_FREE(&rows);
	return pages;
}

static void note_churn(const struct scene *scene, struct table *table)
{
	struct churn total = scene_total_account(scene).churn;
	uint64_t refaulted = total.refaulted_pages * scene->page_size;
	struct cell time = refault_time(scene, &total);

	if (!total.released_bytes && !refaulted)
		table_add_note(table, "No resident memory was given back.");
	else
		table_add_note(table,
			       "%s of resident memory was given back, and %s (%s) came back in.",
			       units_bytes(total.released_bytes).text, units_bytes(refaulted).text,
			       share_text(refaulted, MAX(total.released_bytes, refaulted)).text);
	if (total.faults && time.kind != CELL_NULL && scene->trace->start.without_syscalls)
		table_add_note(table, "That cost about %s in faults, by a timed sample.",
			       units_duration(time.unsigned_value).text);
	else if (total.faults && time.kind != CELL_NULL)
		table_add_note(table,
			       "That cost about %s in faults, by a timed sample, and %s in the "
			       "calls that gave it back.",
			       units_duration(time.unsigned_value).text,
			       units_duration(total.release_ns).text);
	if (refaulted >= MAX(MIB, total.released_bytes / 4) &&
	    refaults_after_free(scene) > total.refaulted_pages / 2)
		table_add_note(table, "Most of it went by glibc's free(): try higher "
				      "MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_.");
	if (total.lazy_bytes)
		table_add_note(table,
			       "Apart from that, %s was freed lazily (MADV_FREE), and stays "
			       "resident until the kernel needs it.",
			       units_bytes(total.lazy_bytes).text);
}

static void add_processes(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &refaults_table);
	const struct others *others = &scene->processes->others;
	ARRAY(const void *) processes = { 0 };

	SCENE_FOR_EACH_PROCESS(process, scene)
		ARRAY_PUSH(&processes, process);
	ARRAY_SORT(&processes, most_refaults_first);
	ARRAY_FOR_EACH(item, &processes) {
		const struct process *process = *item;

		add_process(scene, table, pid_cell(process), process->comm,
			    &process->account.churn);
	}
	ARRAY_FREE(&processes);
	if (others->count)
		add_process(scene, table, cell_null(), "(others)", &others->account.churn);
	if (scene->has_pages && scene->has_faults)
		note_churn(scene, table);
	scene_note_unavailable(scene, table, SOURCE_MAPPINGS, "Releases");
	scene_note_unavailable(scene, table, SOURCE_FAULTS, "Refaults");
}

static void add_releases(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &release_stacks_table);
	tally_rows rows = tally_list(&scene->activity->released, RELEASED_BYTES);

	stack_note_sampling(scene, table, &rows);
	ARRAY_FOR_EACH(row, &rows)
		TABLE_ROW(table, cell_uint(row->values.of[RELEASED_BYTES]),
			  fault_cell(scene, row->values.of[RELEASED_REFAULTS]),
			  cell_uint(row->values.of[RELEASED_CALLS]),
			  cell_text(agent_name(row->group)), SAMPLED_STACK_CELLS(scene, row));
	ARRAY_FREE(&rows);
}

static void add_refaults(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &refault_stacks_table);
	tally_rows rows = tally_list(&scene->activity->refaulted, REFAULTED_PAGES);

	ARRAY_FOR_EACH(row, &rows)
		TABLE_ROW(table, cell_uint(row->values.of[REFAULTED_PAGES]),
			  cell_uint(row->values.of[REFAULTED_PAGES] * scene->page_size),
			  SAMPLED_STACK_CELLS(scene, row), stack_frames_cell(scene, row->group),
			  SHOWN_STACK_CELL(scene, row->group, true));
	ARRAY_FREE(&rows);
}

static void render_churn(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);

	add_processes(&scene);
	add_releases(&scene);
	add_refaults(&scene);
}

const struct view churn_view = {
	.name = "churn",
	.summary = "memory given back and faulted in again",
	.render = render_churn,
};
