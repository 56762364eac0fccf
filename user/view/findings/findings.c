/* The findings view, and the brief report that is built around it. */
#include "view/common/tables.h"
#include "view/common/totals.h"
#include "view/findings/culprit.h"
#include "view/views.h"

#define BRIEF_FINDINGS 4
#define BRIEF_PROCESSES 4
#define BRIEF_ROWS 3
#define NOTABLE_SHARE 0.05
/* Of the 60 lines of a brief report, those for the evidence; a row with a stack takes up to three.
 */
#define EVIDENCE_LINES 24
#define TABLE_FRAME_LINES 4

static const struct column columns[] = {
	{ "kind", NULL, COLUMN_TEXT },
	{ "warning", NULL, COLUMN_BOOL },
	{ "pid", NULL, COLUMN_ID },
	{ "bytes", NULL, COLUMN_BYTES },
	{ "text", NULL, COLUMN_TEXT },
	{ "view", NULL, COLUMN_TEXT },
	FRAME_COLUMNS,
};

const struct table_schema findings_table = { "findings", "Findings", TABLE_COLUMNS(columns),
					     TABLE_NOT_IN_TEXT };

static void note_quiet(const struct scene *scene, struct table *table)
{
	const struct series *series = model_series(scene->context->model);

	if (scene->activity->counters[COUNTER_UNTRACED])
		table_add_note(table, "Nothing stands out, but the children that were there before "
				      "are not traced; add --tree.");
	else if (scene->has_pages)
		table_add_note(table, "Nothing stands out: resident memory was at most %s.",
			       units_bytes(series_peak_real(series)).text);
	else
		table_add_note(table, "Nothing stands out in what was captured.");
}

static void add_findings(const struct scene *scene, const finding_list *findings, size_t shown)
{
	struct table *table = report_add_table(scene->report, &findings_table);

	ARRAY_FOR_EACH(finding, findings) {
		size_t number = finding - findings->items + 1;

		TABLE_ROW(table, cell_text(finding->kind),
			  cell_uint(finding->urgency < URGENCY_ANSWER),
			  cell_if(finding->pid, cell_uint(finding->pid)),
			  cell_if(finding->bytes, cell_uint(finding->bytes)),
			  cell_text(finding->text), cell_text(finding->view),
			  FRAME_CELLS(scene, finding->stack));
		if (number <= shown && view_find(finding->view))
			table_add_note(table, "%zu. %s [--view %s]", number, finding->text,
				       finding->view);
		else if (number <= shown)
			table_add_note(table, "%zu. %s", number, finding->text);
	}
	if (findings->count > shown)
		table_add_note(table, "… and %zu more [--view findings]", findings->count - shown);
	if (!findings->count)
		note_quiet(scene, table);
}

static void render_findings(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	finding_list findings = findings_gather(&scene);

	add_findings(&scene, &findings, SIZE_MAX);
	findings_free(&findings);
}

const struct view findings_view = {
	.name = "findings",
	.summary = "what matters most, in a few sentences",
	.render = render_findings,
};

static size_t notable_rows(const struct table *table)
{
	size_t rows = MIN(table_row_count(table), BRIEF_ROWS);

	while (rows > 1 && table_cell(table, rows - 1, "share") &&
	       table_cell(table, rows - 1, "share")->real_value < NOTABLE_SHARE)
		rows--;
	return rows;
}

/* Returns the lines that it takes; none if it would take more than are @left, or is there already.
 */
static size_t add_evidence(const struct scene *scene, const char *view, const char *name,
			   size_t left)
{
	struct report whole = { 0 };

	if (!name || report_find_table(scene->report, name))
		return 0;
	view_render(view_find(view), scene->context, &whole);

	struct table *table = report_find_table(&whole, name);
	size_t row_lines = table_cell(table, 0, "frames") ? 3 : 1;
	size_t rows =
		MIN(notable_rows(table), saturating_subtract(left, TABLE_FRAME_LINES) / row_lines);

	if (rows) {
		table_clear_notes(table);
		table->screen_rows = rows;
		table->only_notes = false;
		report_move_table(scene->report, &whole, table);
	}
	report_clear(&whole);
	return rows ? TABLE_FRAME_LINES + rows * row_lines : 0;
}

static void render_brief(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	finding_list findings = findings_gather(&scene);
	size_t left = EVIDENCE_LINES;

	add_findings(&scene, &findings, BRIEF_FINDINGS);
	view_render(&summary_view, context, report);
	report_find_table(report, summary_table.name)->screen_rows = BRIEF_PROCESSES;
	report_find_table(report, "cgroups")->only_notes = true;
	ARRAY_FOR_EACH(finding, &findings)
		left -= add_evidence(&scene, finding->view, finding->table, left);
	if (!findings.count)
		add_evidence(&scene, peak_view.name, peak_stacks_table.name, left);
	findings_free(&findings);
}

const struct view brief_view = {
	.name = "findings",
	.summary = "the findings, the summary and the tables behind them",
	.render = render_brief,
};
