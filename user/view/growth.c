/* The growth view: how resident memory changed, why, where, and which code did it. */
#include <stdio.h>

#include "view/growth_tables.h"
#include "view/stack_cells.h"
#include "view/views.h"

#define SHOWN_FAULT_STACKS 3
/* A finding is worth a line if it concerns this part of the resident memory. */
#define NOTABLE_PART 20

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

static const struct table_schema faults_schema = { "fault_stacks",
						   "Faults by the code that touched the page",
						   TABLE_COLUMNS(fault_columns),
						   SHOWN_FAULT_STACKS };
static const struct table_schema causes_schema = { "growth_causes", NULL,
						   TABLE_COLUMNS(cause_columns),
						   TABLE_NOT_IN_TEXT };
static const struct table_schema processes_schema = { "growth_processes", NULL,
						      TABLE_COLUMNS(process_columns),
						      TABLE_NOT_IN_TEXT };

/* Until now, or until just before each exit. */
static int64_t change_before_exit(const struct memory_account *account)
{
	uint64_t change = 0;

	for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
		change += cause == GROWTH_EXIT ? 0 : account->ledger[cause];
	return (int64_t)change;
}

static void add_fault_stacks(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &faults_schema);
	tally_rows rows = tally_estimate(&scene->activity->faulted, FAULTED_COUNT);

	scene_note_unavailable(scene, table, SOURCE_FAULTS, "Faults");
	stack_note_sampling(scene, table, &rows);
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
		resident_change_cell(scene, change_before_exit(account)),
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
		add_account(scene, processes, cell_uint(process->pid), process->comm,
			    &process->account);
	if (scene->processes->others.count)
		add_account(scene, processes, cell_null(), "(others)",
			    &scene->processes->others.account);
}

/* "first touch +12M, released -4M", the largest first. */
static void spell_causes(char *text, size_t size, struct memory_account account)
{
	static const char *const words[GROWTH_CAUSES] = {
		"first touch", "copy-on-write",  "file",        "populate", "huge-page collapse",
		"swap",        "released",       "reclaimed",   "fork",     "exec",
		"exit",        "cause not seen", "unexplained",
	};
	int64_t *ledger = (int64_t *)account.ledger;

	ledger[GROWTH_EXIT] = 0;
	for (size_t used = 0;; used = strlen(text)) {
		enum growth_cause largest = 0;

		for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
			largest = absolute(ledger[cause]) > absolute(ledger[largest]) ? cause
										      : largest;
		if (!ledger[largest])
			return;
		snprintf(text + used, size - used, "%s%s %s", used ? ", " : ": ", words[largest],
			 units_byte_change(ledger[largest]).text);
		ledger[largest] = 0;
	}
}

static void note_change(const struct scene *scene, struct table *table,
			const struct memory_account *total)
{
	const struct process *first = scene->processes->targets;
	int64_t change = change_before_exit(total);
	char causes[GROWTH_CAUSES * 48] = "";
	const char *scope = first && first->next ? ", summed over the processes," : "";
	const char *when = total->ledger[GROWTH_EXIT] ? " before exit" : "";

	spell_causes(causes, sizeof(causes), *total);
	if (!change)
		table_add_note(table, "Resident memory%s ended where it began, at %s%s.", scope,
			       units_bytes(total->start_rss_bytes).text, causes);
	else if (!total->start_rss_bytes && change > 0)
		table_add_note(table, "Resident memory%s grew from nothing to %s%s%s.", scope,
			       units_bytes(change).text, when, causes);
	else
		table_add_note(table, "Resident memory%s %s by %s to %s%s%s.", scope,
			       change > 0 ? "grew" : "shrank", units_bytes(absolute(change)).text,
			       units_bytes(total->start_rss_bytes + change).text, when, causes);
}

/* A program that frees its memory before it exits has little to show at the end. */
static void note_peak(const struct scene *scene, struct table *table,
		      const struct memory_account *total)
{
	const struct peak_record *peak = &model_series(scene->context->model)->peaks[PEAK_RSS];
	uint64_t end = total->start_rss_bytes + change_before_exit(total);

	if (peak->value > end + MAX(end / 4, 4 * MIB) && peak->value > total->start_rss_bytes)
		table_add_note(table,
			       "It peaked at %s after %s; record with -o and replay --at peak-rss "
			       "to see what held it then.",
			       units_bytes(peak->value).text, units_duration(peak->time_ns).text);
}

static bool is_notable(uint64_t bytes, const struct creator_totals *creators)
{
	return bytes >= MIB && bytes >= creators->resident_bytes / NOTABLE_PART;
}

static void note_causes(const struct scene *scene, struct table *table,
			const struct memory_account *total, const struct creator_totals *creators)
{
	if (is_notable(total->ledger[GROWTH_FORK], creators))
		table_add_note(table,
			       "The %s from fork is shared with the parent until written; %s "
			       "copy-on-write faults copied up to %s.",
			       units_bytes(total->ledger[GROWTH_FORK]).text,
			       units_count(total->copy_faults).text,
			       units_bytes(total->copy_faults * scene->page_size).text);
	if ((int64_t)total->ledger[GROWTH_COLLAPSE] > 0 &&
	    is_notable(total->ledger[GROWTH_COLLAPSE], creators))
		table_add_note(table,
			       "Collapse fills partly used ranges to make huge pages, with no "
			       "fault; see khugepaged's max_ptes_none and MADV_NOHUGEPAGE.");
	if (total->ledger[GROWTH_UNSEEN])
		table_add_note(table,
			       "A cause is not seen when its events were lost or not captured.");
}

static void note_regions(struct table *table, const struct guessed_totals *guessed,
			 const struct creator_totals *creators)
{
	const struct guessed_total *arenas = &guessed->arenas;
	const struct guessed_total *stacks = &guessed->thread_stacks;

	if (is_notable(MAX(arenas->resident_bytes, absolute((int64_t)arenas->change_bytes)),
		       creators))
		table_add_note(
			table,
			"%s is in %s region%s like glibc arenas (a guess: 64M aligned, writable "
			"and then PROT_NONE), which grow by mprotect. The kernel cannot see "
			"free(), so some of it may be free: try malloc_trim or MALLOC_ARENA_MAX.",
			units_bytes(arenas->resident_bytes).text, units_count(arenas->count).text,
			arenas->count == 1 ? " that looks" : "s that look");
	else if (is_notable(creators->committed_bytes, creators))
		table_add_note(table, "%s is in reserved memory that mprotect made writable.",
			       units_bytes(creators->committed_bytes).text);
	if (is_notable(stacks->resident_bytes, creators))
		table_add_note(table, "%s is in %s region%s like thread stacks (a guess).",
			       units_bytes(stacks->resident_bytes).text,
			       units_count(stacks->count).text,
			       stacks->count == 1 ? " that looks" : "s that look");
	if (is_notable(creators->truncated_bytes, creators))
		table_add_note(
			table, "The stacks of %s of the resident memory lack their outer frames.",
			share_text(creators->truncated_bytes, creators->resident_bytes).text);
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
	if (scene.has_pages) {
		note_change(&scene, lead, &total);
		note_peak(&scene, lead, &total);
		note_causes(&scene, lead, &total, &creators);
		note_regions(lead, &guessed, &creators);
	}
	scene_note_missing_state(&scene, lead, true);
	if (table_row_count(lead))
		table_add_note(lead, "What is still mapped, by the code that created it%s:",
			       scene.trace->start.stacks == STACKS_SAMPLED &&
					       is_notable(creators.unsampled_bytes, &creators)
				       ? " (~ by a sample; see --stacks all)"
				       : "");
}

const struct view growth_view = {
	.name = "growth",
	.summary = "what grew, why, and which code did it",
	.render = render_growth,
};
