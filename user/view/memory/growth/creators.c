/* Live mappings by the stack that created them. What has been given back is in no row. */
#include <math.h>

#include "base/cleanup.h"
#include "view/common/stack_cells.h"
#include "view/memory/growth/tables.h"

#define SHOWN_STACKS 4

static const struct column columns[] = {
	{ "resident_bytes", "RSS", COLUMN_BYTES },
	{ "mapped_bytes", "MAPPED", COLUMN_BYTES },
	{ "mappings", "MAPPINGS", COLUMN_COUNT },
	{ "age_ns", "OLDEST", COLUMN_DURATION },
	{ "youngest_ns", "YOUNGEST", COLUMN_DURATION },
	{ "pid", NULL, COLUMN_ID },
	{ "processes", NULL, COLUMN_COUNT },
	{ NULL, "PID", COLUMN_TEXT },
	{ "made_by", "MADE-BY", COLUMN_TEXT },
	SAMPLED_STACK_COLUMNS,
};

const struct table_schema stacks_table = { "stacks", "Growth", TABLE_COLUMNS(columns),
					   SHOWN_STACKS };

struct creator_row {
	uint32_t stack, agent;
	const struct process *process; /* the last one that it has mappings in */
	uint64_t processes;
	bool scaled;
	uint64_t resident_bytes, mapped_bytes;
	double mappings; /* the pieces of one add up to 1 */
	uint64_t last_end;
	uint64_t oldest_ns, youngest_ns;
};

static void charge(const struct scene *scene, struct id_map *rows, const struct process *process,
		   const struct range *range, const struct creation *creation)
{
	uint64_t key = (uint64_t)creation->agent << 32 | creation->stack;
	uint64_t age_ns = saturating_subtract(scene_moment_of(scene, process), creation->time_ns);
	struct creator_row *row = id_map_get(rows, key);

	if (!range_length(range))
		return;
	if (!row) {
		row = NEW(struct creator_row);
		*row = (struct creator_row){ creation->stack, creation->agent,
					     .youngest_ns = age_ns };
		id_map_put(rows, key, row);
	}
	row->processes += row->process != process;
	row->process = process;
	row->resident_bytes += space_resident_in(process->space, range);
	row->mapped_bytes += range_length(range);
	if (creation->length)
		row->mappings += (double)range_length(range) / (double)creation->length;
	else
		row->mappings += row->last_end != range->start;
	row->last_end = range->end;
	row->scaled |= creation->estimated;
	row->oldest_ns = MAX(row->oldest_ns, age_ns);
	row->youngest_ns = MIN(row->youngest_ns, age_ns);
}

static void charge_vma(const struct scene *scene, struct id_map *rows,
		       const struct process *process, const struct range *vma)
{
	static const struct creation before_trace = { .agent = AGENT_BEFORE_TRACE };
	uint64_t at = vma->start;

	for (const struct creator *creator =
		     range_tree_first(&process->space->creators, vma->start, vma->end);
	     creator; creator = range_tree_next(&creator->range, vma->end)) {
		struct range part = { .start = MAX(creator->range.start, at),
				      .end = MIN(creator->range.end, vma->end) };

		charge(scene, rows, process, &(struct range){ .start = at, .end = part.start },
		       &before_trace);
		charge(scene, rows, process, &part, &creator->creation);
		at = part.end;
	}
	charge(scene, rows, process, &(struct range){ .start = at, .end = vma->end },
	       &before_trace);
}

static int most_resident_first(const void *left, const void *right)
{
	const struct creator_row *a = left;
	const struct creator_row *b = right;

	if (a->resident_bytes != b->resident_bytes)
		return COMPARE(b->resident_bytes, a->resident_bytes);
	if (a->mapped_bytes != b->mapped_bytes)
		return COMPARE(b->mapped_bytes, a->mapped_bytes);
	return a->stack != b->stack ? COMPARE(a->stack, b->stack) : COMPARE(a->agent, b->agent);
}

static void add_row(const struct scene *scene, struct table *table, const struct creator_row *row,
		    struct creator_totals *totals)
{
	bool dated = row->agent != AGENT_BEFORE_TRACE;
	uint64_t mappings = MAX(llround(row->mappings), 1);
	AUTO_FREE char *who = row->processes == 1
				      ? xasprintf("%u", row->process->pid)
				      : xasprintf("%s processes", units_count(row->processes).text);

	TABLE_ROW(table, resident_cell(scene, row->resident_bytes), cell_uint(row->mapped_bytes),
		  cell_uint(mappings), cell_if(dated, cell_uint(row->oldest_ns)),
		  cell_if(dated, cell_uint(row->youngest_ns)),
		  cell_if(row->processes == 1, pid_cell(row->process)), cell_uint(row->processes),
		  cell_if(row->process->pid, cell_text(who)), cell_text(agent_name(row->agent)),
		  SCALED_CELLS(row->scaled),
		  STACK_CELLS(scene, row->stack, row->agent < MAP_CALLS));
	totals->resident_bytes += row->resident_bytes;
	if (row->agent < MAP_CALLS && (!row->stack || row->scaled))
		totals->unsampled_bytes += row->resident_bytes;
	if (row->agent == MAP_CALL_MPROTECT)
		totals->committed_bytes += row->resident_bytes;
	if (stack_truncated_cell(scene, row->stack).unsigned_value)
		totals->truncated_bytes += row->resident_bytes;
}

struct table *growth_add_creators(const struct scene *scene, struct creator_totals *totals)
{
	struct table *table = report_add_table(scene->report, &stacks_table);
	struct id_map by_creator = { 0 };
	ARRAY(struct creator_row) rows = { 0 };
	size_t position = 0;

	SCENE_FOR_EACH_OWNER(process, scene)
		SPACE_FOR_EACH_VMA(vma, process->space)
			charge_vma(scene, &by_creator, process, &vma->range);
	for (const struct creator_row *row; (row = id_map_next(&by_creator, &position));)
		ARRAY_PUSH(&rows, *row);
	id_map_clear(&by_creator, free);
	ARRAY_SORT(&rows, most_resident_first);
	*totals = (struct creator_totals){ 0 };
	ARRAY_FOR_EACH(row, &rows)
		add_row(scene, table, row, totals);
	ARRAY_FREE(&rows);
	return table;
}
