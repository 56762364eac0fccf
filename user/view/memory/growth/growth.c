/* The growth view: how resident memory changed, why, where, and which code did it. */
#include "view/common/stack_cells.h"
#include "view/memory/growth/tables.h"

#define SHOWN_FAULT_STACKS 3

static const struct column fault_columns[] = {
	{ "faults", "FAULTS", COLUMN_COUNT },
	{ "bytes", "ADDED", COLUMN_BYTES },
	{ "faults_in_kernel", "IN-SYSCALLS", COLUMN_COUNT },
	{ "kind", "KIND", COLUMN_TEXT },
	SAMPLED_STACK_COLUMNS,
};

static const struct column cause_columns[] = {
	{ "cause", NULL, COLUMN_TEXT },
	{ "bytes", NULL, COLUMN_BYTE_CHANGE },
};

static const struct column process_columns[] = {
	{ "pid", NULL, COLUMN_ID },
	{ "comm", NULL, COLUMN_TEXT },
	{ "start_rss_bytes", NULL, COLUMN_BYTES },
	{ "change_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "cow_faults", NULL, COLUMN_COUNT },
	/* In the order of enum growth_cause. */
	{ "first_touch_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "copy_on_write_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "file_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "populate_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "collapse_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "swap_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "released_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "reclaimed_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "fork_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "exec_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "exit_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "unseen_bytes", NULL, COLUMN_BYTE_CHANGE },
	{ "unexplained_bytes", NULL, COLUMN_BYTE_CHANGE },
};

const struct table_schema fault_stacks_table = { "fault_stacks",
						 "Faults by the code that touched the page",
						 TABLE_COLUMNS(fault_columns), SHOWN_FAULT_STACKS };
static const struct table_schema causes_schema = { "growth_causes", NULL,
						   TABLE_COLUMNS(cause_columns),
						   TABLE_NOT_IN_TEXT };
static const struct table_schema processes_schema = { "growth_processes", NULL,
						      TABLE_COLUMNS(process_columns),
						      TABLE_NOT_IN_TEXT };

static void note_nameless_code(const struct scene *scene, struct table *table,
			       const tally_rows *rows)
{
	uint64_t faults = 0;
	uint64_t nameless = 0;

	ARRAY_FOR_EACH(row, rows) {
		faults += row->values.of[FAULTED_COUNT];
		if (stack_is_nameless_jit(scene, row->stack))
			nameless += row->values.of[FAULTED_COUNT];
	}
	if (nameless > faults / 10)
		table_add_note(table,
			       "%s are in generated code, which needs a /tmp/perf-PID.map to have "
			       "names.",
			       share_text(nameless, faults).text);
}

static void add_fault_stacks(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &fault_stacks_table);
	tally_rows rows = tally_list(&scene->activity->faulted, FAULTED_COUNT);

	scene_note_unavailable(scene, table, SOURCE_FAULTS, "Faults");
	stack_note_sampling(scene, table, &rows);
	note_nameless_code(scene, table, &rows);
	ARRAY_FOR_EACH(row, &rows)
		TABLE_ROW(table, cell_uint(row->values.of[FAULTED_COUNT]),
			  resident_cell(scene, row->values.of[FAULTED_BYTES]),
			  cell_uint(row->values.of[FAULTED_IN_KERNEL]),
			  cell_text(fault_kind_name(row->group)), SAMPLED_STACK_CELLS(scene, row));
	ARRAY_FREE(&rows);
}

static void add_account(const struct scene *scene, struct table *table, struct cell pid,
			const char *comm, const struct memory_account *account)
{
	struct cell cells[ARRAY_SIZE(process_columns)] = {
		pid,
		cell_text(comm),
		resident_cell(scene, account->start_rss_bytes),
		resident_change_cell(scene, memory_account_change(account)),
		fault_cell(scene, account->copy_faults),
	};

	for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
		cells[ARRAY_SIZE(cells) - GROWTH_CAUSES + cause] =
			resident_change_cell(scene, account->ledger[cause]);
	table_add_row(table, cells, ARRAY_SIZE(cells));
}

static void add_ledgers(const struct scene *scene, const struct memory_account *total)
{
	struct table *causes = report_add_table(scene->report, &causes_schema);
	struct table *processes = report_add_table(scene->report, &processes_schema);

	for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
		TABLE_ROW(causes, cell_text(growth_cause_name(cause)),
			  resident_change_cell(scene, total->ledger[cause]));
	SCENE_FOR_EACH_PROCESS(process, scene)
		add_account(scene, processes, pid_cell(process), process->comm, &process->account);
	if (scene->processes->others.count)
		add_account(scene, processes, cell_null(), "(others)",
			    &scene->processes->others.account);
}

static void render_growth(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct memory_account total = scene_total_account(&scene);
	struct creator_totals creators;
	struct table *lead = growth_add_creators(&scene, &creators);
	struct guessed_totals guessed = growth_add_regions(&scene);

	add_fault_stacks(&scene);
	add_ledgers(&scene, &total);
	growth_add_notes(&scene, lead, &creators, &guessed);
}

const struct view growth_view = {
	.name = "growth",
	.summary = "what grew, why, and which code did it",
	.render = render_growth,
};
