#include "top/answers.h"

#include "base/cleanup.h"
#include "view/findings/rule.h"

/* A screen is at least 80 columns wide, and has one line for each row. */
#define LINE_BYTES 70

static const struct column finding_columns[] = {
	{ "line", NULL, COLUMN_ID },
	{ "stack", NULL, COLUMN_ID },
	{ "name", NULL, COLUMN_TEXT },
};

static const struct column peak_columns[] = {
	{ "held", NULL, COLUMN_BYTES }, { "mapped", NULL, COLUMN_BYTES },
	{ "pid", NULL, COLUMN_ID },     { "made_by", NULL, COLUMN_TEXT },
	{ "stack", NULL, COLUMN_ID },   { "name", NULL, COLUMN_TEXT },
};

static const struct column heap_columns[] = {
	{ "live", NULL, COLUMN_BYTES },
	{ "pinned", NULL, COLUMN_BYTES },
	{ "trend", NULL, COLUMN_BYTE_CHANGE },
	{ "blocks", NULL, COLUMN_COUNT },
	{ "pid", NULL, COLUMN_ID },
	{ "stack", NULL, COLUMN_ID },
	{ "name", NULL, COLUMN_TEXT },
};

static const struct table_schema heap_schema = { "heap_keepers", NULL, TABLE_COLUMNS(heap_columns),
						 0 };
static const struct table_schema findings_schema = { "finding_lines", NULL,
						     TABLE_COLUMNS(finding_columns), 0 };
static const struct table_schema peak_schema = { "peak_holders", NULL, TABLE_COLUMNS(peak_columns),
						 0 };

static void add_lines(struct table *table, const struct finding *finding)
{
	for (const char *text = finding->text; *text;) {
		const char *space =
			strlen(text) > LINE_BYTES ? memrchr(text, ' ', LINE_BYTES) : NULL;
		size_t length = space                       ? (size_t)(space - text)
				: strlen(text) > LINE_BYTES ? strcspn(text, " ")
							    : strlen(text);
		AUTO_FREE char *line =
			xasprintf("%s%.*s", text == finding->text ? "* " : "  ", (int)length, text);

		TABLE_ROW(table, cell_uint(table_row_count(table) + 1), cell_uint(finding->stack),
			  cell_text(line));
		text += length + (text[length] == ' ');
	}
}

void top_add_findings(const struct view_context *context, const struct focus *focus UNUSED,
		      struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *table = report_add_table(report, &findings_schema);
	finding_list findings = findings_gather(&scene);

	table_add_note(table, "Nothing stands out so far.");
	ARRAY_FOR_EACH(finding, &findings)
		add_lines(table, finding);
	findings_free(&findings);
}

void top_add_peak(const struct view_context *context, const struct focus *focus UNUSED,
		  struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *table = report_add_table(report, &peak_schema);
	peak_holders holders = holders_at_peak(&scene);

	scene_note_unavailable(&scene, table, SOURCE_MAPPINGS, "Mappings");
	ARRAY_FOR_EACH(holder, &holders) {
		AUTO_FREE char *stack = top_stack_in_brief(&scene, holder->stack, false);

		TABLE_ROW(table, cell_uint(holder->real_bytes), cell_uint(holder->mapped_bytes),
			  cell_uint(holder->pid), cell_text(agent_name(holder->agent)),
			  cell_uint(holder->stack), cell_text(*stack ? stack : holder->name));
	}
	ARRAY_FREE(&holders);
}

void top_add_heap(const struct view_context *context, const struct focus *focus UNUSED,
		  struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *table = report_add_table(report, &heap_schema);
	heap_list heaps = heaps_gather(&scene);

	if (!(scene.trace->start.sources & SOURCE_HEAP))
		table_add_note(table, "Blocks are followed only with --heap.");
	ARRAY_FOR_EACH(heap, &heaps)
		ARRAY_FOR_EACH(row, &heap->reckoning.rows) {
			AUTO_FREE char *stack = top_stack_in_brief(&scene, row->flow.stack, true);

			TABLE_ROW(table, cell_uint(row->flow.live_bytes),
				  cell_uint(row->pinned_bytes),
				  cell_int(llround(heap_trend(heap->heap, &row->flow))),
				  cell_uint(llround(row->blocks)), cell_uint(heap->process->pid),
				  cell_uint(row->flow.stack), cell_text(stack));
		}
	heaps_free(&heaps);
}
