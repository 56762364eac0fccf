#include "top/memory_tables.h"

#include "base/cleanup.h"
#include "view/common/region.h"
#include "view/common/stack_cells.h"
#include "view/common/vma_sizes.h"

static const struct column mapping_columns[] = {
	{ "pid", NULL, COLUMN_ID },       { "start", NULL, COLUMN_ADDRESS },
	{ "size", NULL, COLUMN_BYTES },   { "resident", NULL, COLUMN_BYTES },
	{ "huge", NULL, COLUMN_BYTES },   { "swapped", NULL, COLUMN_BYTES },
	{ "faults", NULL, COLUMN_COUNT }, { "major", NULL, COLUMN_COUNT },
	{ "perms", NULL, COLUMN_TEXT },   { "name", NULL, COLUMN_PATH },
};

/* "within" is the start of a mapping, or 0 in a row for the whole process. */
static const struct column creator_columns[] = {
	{ "pid", NULL, COLUMN_ID },         { "within", NULL, COLUMN_ADDRESS },
	{ "resident", NULL, COLUMN_BYTES }, { "mapped", NULL, COLUMN_BYTES },
	{ "made_by", NULL, COLUMN_TEXT },   { "stack", NULL, COLUMN_ID },
	{ "name", NULL, COLUMN_TEXT },
};

static const struct column fault_columns[] = {
	{ "faults", NULL, COLUMN_COUNT }, { "added", NULL, COLUMN_BYTES },
	{ "kind", NULL, COLUMN_TEXT },    { "stack", NULL, COLUMN_ID },
	{ "name", NULL, COLUMN_TEXT },
};

static const struct column frame_columns[] = { { "depth", NULL, COLUMN_ID },
					       { "name", NULL, COLUMN_TEXT } };

static const struct table_schema mappings = { "mappings", NULL, TABLE_COLUMNS(mapping_columns), 0 };
static const struct table_schema creators = { "creators", NULL, TABLE_COLUMNS(creator_columns), 0 };
static const struct table_schema faults = { "faults", NULL, TABLE_COLUMNS(fault_columns), 0 };
static const struct table_schema frames = { "frames", NULL, TABLE_COLUMNS(frame_columns), 0 };

/* A process stays in focus after its exit, until its pid is used again. */
static bool is_in_focus(const struct scene *scene, const struct process *process,
			const struct focus *focus)
{
	const struct process *living = process_table_find(scene->processes, process->pid);

	if (!process->space || (living && living != process))
		return false;
	if (focus && focus->pid)
		return process->pid == focus->pid;
	return scene->context->final || process->in_interval;
}

void top_add_mappings(const struct view_context *context, const struct focus *focus,
		      struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *table = report_add_table(report, &mappings);

	scene_note_unavailable(&scene, table, SOURCE_MAPPINGS, "Mappings");
	for (const struct process *each = scene.processes->targets; each; each = each->next) {
		if (!is_in_focus(&scene, each, focus))
			continue;
		SPACE_FOR_EACH_VMA(vma, each->space) {
			struct vma_sizes sizes = vma_sizes_of(&scene, each->space, vma);

			TABLE_ROW(table, pid_cell(each), cell_uint(vma->range.start),
				  cell_uint(range_length(&vma->range)),
				  cell_if(sizes.known, cell_uint(sizes.resident_bytes)),
				  cell_if(sizes.known, cell_uint(sizes.huge_bytes)),
				  cell_if(sizes.known, cell_uint(sizes.swapped_bytes)),
				  fault_cell(&scene, vma->counters[VMA_FAULTS]),
				  fault_cell(&scene, vma->counters[VMA_MAJOR_FAULTS]),
				  cell_text(vma_permissions(vma->flags).text),
				  cell_text(region_label(vma, region_guess(each->space, vma))));
		}
	}
}

char *top_stack_in_brief(const struct scene *scene, uint32_t stack, bool expected)
{
	struct cell shown = SHOWN_STACK_CELL(scene, stack, expected);
	char *brief = xstrdup("");

	for (uint32_t i = 0; i < shown.list_length; i++) {
		AUTO_FREE char *shorter = brief;
		const char *item = shown.list[i];
		bool is_whole = !i || list_item_is_remark(item);

		brief = xasprintf("%s%s%.*s", shorter,
				  !i         ? ""
				  : is_whole ? " "
					     : " < ",
				  is_whole ? EVENT_TEXT_MAX : (int)frame_function_length(item),
				  item);
	}
	return brief;
}

struct share {
	uint32_t agent, stack;
	uint64_t resident_bytes, mapped_bytes;
};

static struct share *share_of(struct id_map *shares, uint32_t agent, uint32_t stack)
{
	uint64_t key = (uint64_t)agent << 32 | stack;
	struct share *share = id_map_get(shares, key);

	if (!share) {
		share = NEW(struct share);
		*share = (struct share){ .agent = agent, .stack = stack };
		id_map_put(shares, key, share);
	}
	return share;
}

/* What has no creator was there before the trace. */
static void share_out(struct id_map *shares, const struct space *space, const struct range *vma)
{
	struct share *rest = share_of(shares, AGENT_BEFORE_TRACE, 0);

	rest->resident_bytes += space_resident_in(space, vma);
	rest->mapped_bytes += range_length(vma);
	for (const struct creator *creator =
		     range_tree_first(&space->creators, vma->start, vma->end);
	     creator; creator = range_tree_next(&creator->range, vma->end)) {
		struct share *share =
			share_of(shares, creator->creation.agent, creator->creation.stack);
		struct range part = { .start = MAX(creator->range.start, vma->start),
				      .end = MIN(creator->range.end, vma->end) };
		uint64_t resident_bytes = space_resident_in(space, &part);

		share->resident_bytes += resident_bytes;
		rest->resident_bytes -= resident_bytes;
		share->mapped_bytes += range_length(&part);
		rest->mapped_bytes -= range_length(&part);
	}
}

/* Those of the mapping at @within, or with 0 those of all. */
static void add_creators_of(const struct scene *scene, struct table *table,
			    const struct process *process, uint64_t within)
{
	uint64_t end = within ? within + 1 : ADDRESS_LIMIT;
	struct id_map shares = { 0 };
	size_t position = 0;

	SPACE_FOR_EACH_VMA_IN(vma, process->space, within, end)
		share_out(&shares, process->space, &vma->range);
	for (const struct share *share; (share = id_map_next(&shares, &position));) {
		AUTO_FREE char *name =
			top_stack_in_brief(scene, share->stack, share->agent < MAP_CALLS);

		if (share->mapped_bytes)
			TABLE_ROW(table, pid_cell(process), cell_uint(within),
				  resident_cell(scene, share->resident_bytes),
				  cell_uint(share->mapped_bytes),
				  cell_text(agent_name(share->agent)), cell_uint(share->stack),
				  cell_text(name));
	}
	id_map_clear(&shares, free);
}

void top_add_creators(const struct view_context *context, const struct focus *focus,
		      struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *table = report_add_table(report, &creators);

	scene_note_unavailable(&scene, table, SOURCE_MAPPINGS, "Mappings");
	for (const struct process *each = scene.processes->targets; each; each = each->next) {
		if (!is_in_focus(&scene, each, focus))
			continue;
		add_creators_of(&scene, table, each, focus ? focus->start : 0);
		if (focus == EVERY_FOCUS)
			SPACE_FOR_EACH_VMA_IN(vma, each->space, scene.page_size, ADDRESS_LIMIT)
				add_creators_of(&scene, table, each, vma->range.start);
	}
}

void top_add_faults(const struct view_context *context, const struct focus *focus,
		    struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *table = report_add_table(report, &faults);
	tally_rows rows = tally_list(&scene.activity->faulted, FAULTED_COUNT);

	(void)focus;
	scene_note_unavailable(&scene, table, SOURCE_FAULTS, "Faults");
	ARRAY_FOR_EACH(row, &rows) {
		AUTO_FREE char *name = top_stack_in_brief(&scene, row->stack, true);

		TABLE_ROW(table, cell_uint(row->values.of[FAULTED_COUNT]),
			  resident_cell(&scene, row->values.of[FAULTED_BYTES]),
			  cell_text(fault_kind_name(row->group)), cell_uint(row->stack),
			  cell_text(name));
	}
	ARRAY_FREE(&rows);
}

void top_add_frames(const struct view_context *context, const struct focus *focus,
		    struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *table = report_add_table(report, &frames);
	struct cell stack = stack_frames_cell(&scene, focus->stack);

	for (uint32_t depth = 0; depth < stack.list_length; depth++)
		TABLE_ROW(table, cell_uint(depth),
			  cell_text(((struct frame_label[]){
					     frame_label(stack_find(&scene, focus->stack), depth) })
					    ->text));
	if (stack_truncated_cell(&scene, focus->stack).unsigned_value)
		TABLE_ROW(table, cell_uint(stack.list_length),
			  cell_text("(the outer frames are missing)"));
}
