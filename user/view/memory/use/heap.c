/* The heap view: whose blocks are live, and which resident pages they keep. */
#include <inttypes.h>

#include "view/common/heaps.h"
#include "view/common/holders.h"
#include "view/common/stack_cells.h"
#include "view/common/tables.h"
#include "view/views.h"

#define SHOWN_ROWS 5
#define NOTED_PROCESSES 3

static const struct column split_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "allocator", "ALLOCATOR", COLUMN_TEXT },
	{ "resident_bytes", "RESIDENT", COLUMN_BYTES },
	{ "live_bytes", "LIVE", COLUMN_BYTES },
	{ "free_pinned_bytes", "FREE-PINNED", COLUMN_BYTES },
	{ "returnable_bytes", "RETURNABLE", COLUMN_BYTES },
	{ "before_trace_bytes", "FROM-BEFORE", COLUMN_BYTES },
	{ "error_bytes", "ERROR", COLUMN_BYTES },
	{ "time_ns", NULL, COLUMN_TIME },
	{ "stopped", NULL, COLUMN_BOOL },
};

static const struct column stack_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "live_bytes", "LIVE", COLUMN_BYTES },
	{ "error", "ERROR", COLUMN_FRACTION },
	{ "live_blocks", "BLOCKS", COLUMN_COUNT },
	{ "pinned_bytes", "PINNED", COLUMN_BYTES },
	{ "trend_bytes_per_second", "TREND/s", COLUMN_BYTE_CHANGE },
	{ "mean_age_ns", "AGE", COLUMN_DURATION },
	{ "allocated_bytes", "ALLOCATED", COLUMN_BYTES },
	{ "samples", NULL, COLUMN_COUNT },
	STACK_COLUMNS,
};

static const struct column type_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "objects", "OBJECTS", COLUMN_COUNT },
	{ "bytes", "SIZE", COLUMN_BYTES },
	{ "change_objects", "MORE", COLUMN_COUNT },
	{ "change_bytes", "CHANGE", COLUMN_BYTE_CHANGE },
	{ "is_class", NULL, COLUMN_BOOL },
	{ "name", "TYPE", COLUMN_TEXT },
};

static const struct table_schema split_schema = { "heap_processes", "The resident heap",
						  TABLE_COLUMNS(split_columns), SHOWN_ROWS };
const struct table_schema heap_stacks_table = { "heap_stacks",
						"Live blocks, by the code that allocated them",
						TABLE_COLUMNS(stack_columns), SHOWN_ROWS };
static const struct table_schema types_schema = { "heap_types", "Python's small objects",
						  TABLE_COLUMNS(type_columns), SHOWN_ROWS };

static void note_watch(struct table *table, const struct reckoned_heap *heap)
{
	const struct heap_reckoning *reckoning = &heap->reckoning;

	if (heap->heap->is_stopped)
		table_add_note(table,
			       "The probes came off %u after %s; its figures are of that moment.",
			       heap->process->pid, units_duration(reckoning->time_ns).text);
	if (reckoning->earlier_bytes > heap_resident_bytes(reckoning) / 2)
		table_add_note(table,
			       "Most of the heap of %u is from before the trace, so its blocks are "
			       "unknown.",
			       heap->process->pid);
}

static void add_splits(const struct scene *scene, const heap_list *heaps)
{
	struct table *table = report_add_table(scene->report, &split_schema);
	uint64_t calls = scene->activity->counters[COUNTER_HEAP_CALLS];

	if (!(scene->trace->start.sources & SOURCE_HEAP))
		table_add_note(table, "Blocks were not followed; trace with --heap.");
	else
		scene_note_unavailable(scene, table, SOURCE_HEAP, "Blocks");
	if (heaps->count)
		table_add_note(table, "FREE-PINNED shares its pages with live blocks; RETURNABLE "
				      "could be given back.");
	ARRAY_FOR_EACH(heap, heaps) {
		const struct heap_reckoning *reckoning = &heap->reckoning;

		if (table_row_count(table) < NOTED_PROCESSES)
			note_watch(table, heap);
		TABLE_ROW(table, cell_uint(heap->process->pid), cell_text(heap->heap->allocator),
			  cell_uint(heap_resident_bytes(reckoning)),
			  cell_uint(reckoning->live_bytes), cell_uint(reckoning->holes_bytes),
			  cell_uint(reckoning->returnable_bytes),
			  cell_uint(reckoning->earlier_bytes), cell_uint(reckoning->error_bytes),
			  cell_uint(reckoning->time_ns), cell_uint(heap->heap->is_stopped));
	}
	if (calls)
		table_add_note(table,
			       "%" PRIu64
			       " calls of the allocator were probed, which added about %s.",
			       calls, units_duration(calls * HEAP_CALL_NS).text);
	if (heaps->count && damage_lost_of_kind(&scene->trace->damage, LOSS_CALLS))
		table_add_note(table, "Calls were lost, so some freed blocks may count as live, "
				      "and some live ones be missing.");
}

struct listed_row {
	const struct reckoned_heap *heap;
	const struct heap_row *row;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct listed_row *a = left;
	const struct listed_row *b = right;

	return COMPARE(MAX(b->row->flow.live_bytes, b->row->pinned_bytes),
		       MAX(a->row->flow.live_bytes, a->row->pinned_bytes)) ?:
	       COMPARE(a->heap, b->heap) ?: COMPARE(a->row->flow.stack, b->row->flow.stack);
}

static void add_stacks(const struct scene *scene, const heap_list *heaps)
{
	struct table *table = report_add_table(scene->report, &heap_stacks_table);
	ARRAY(struct listed_row) rows = { 0 };

	ARRAY_FOR_EACH(heap, heaps)
		ARRAY_FOR_EACH(row, &heap->reckoning.rows)
			ARRAY_PUSH(&rows, (struct listed_row){ heap, row });
	ARRAY_SORT(&rows, heaviest_first);
	ARRAY_FOR_EACH(listed, &rows) {
		const struct heap_row *row = listed->row;

		TABLE_ROW(table, cell_uint(listed->heap->process->pid),
			  cell_uint(row->flow.live_bytes), cell_real(heap_row_error(row)),
			  cell_uint(llround(row->blocks)), cell_uint(row->pinned_bytes),
			  cell_int(llround(heap_trend(listed->heap->heap, &row->flow))),
			  cell_uint(row->mean_age_ns), cell_uint(row->flow.allocated_bytes),
			  cell_uint(row->flow.samples), STACK_CELLS(scene, row->flow.stack, true));
	}
	if (rows.count)
		table_add_note(
			table,
			"PINNED is the resident pages that the blocks keep from being returned.");
	short_stacks_tell_apart(table);
	ARRAY_FREE(&rows);
}

static void add_types(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &types_schema);
	type_list types = heaps_gather_types(scene);

	ARRAY_FOR_EACH(each, &types)
		TABLE_ROW(table, cell_uint(each->process->pid), cell_uint(each->type->objects),
			  cell_uint(each->type->bytes), cell_int(each->more_objects),
			  cell_int(each->more_bytes), cell_uint(each->type->is_class),
			  cell_text(each->type->name));
	if (types.count)
		table_add_note(table, "These never reach malloc. They are estimated from a sample "
				      "of their pools.");
	ARRAY_FREE(&types);
}

static void note_collected_heap(const struct scene *scene, struct table *table)
{
	peak_holders holders = scene->has_pages ? holders_at_peak(scene) : (peak_holders){ 0 };
	const struct known_stack *stack =
		holders.count ? stack_find(scene, holders.items->stack) : NULL;

	if (stack && stack->blame.manager > MANAGER_PYTHON)
		table_add_note(table, "The largest part of the memory is not malloc's: %s.",
			       heap_next_step(stack->blame.manager));
	ARRAY_FREE(&holders);
}

static void render_heap(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	heap_list heaps = heaps_gather(&scene);

	add_splits(&scene, &heaps);
	if (scene.trace->start.sources & SOURCE_HEAP)
		note_collected_heap(&scene, report_find_table(report, split_schema.name));
	add_stacks(&scene, &heaps);
	add_types(&scene);
	heaps_free(&heaps);
}

const struct view heap_view = {
	.name = "heap",
	.summary = "live blocks and what they pin: leak or fragmentation",
	.sources = SOURCE_HEAP,
	.render = render_heap,
};
