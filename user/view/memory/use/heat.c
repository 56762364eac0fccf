/* The heat view: how much of what is resident is in use, and whose the rest is. */
#include "view/common/cold.h"
#include "view/common/stack_cells.h"
#include "view/views.h"

#define SHOWN_ROWS 5

static const struct column mapping_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "start", "START", COLUMN_ADDRESS },
	{ "size_bytes", NULL, COLUMN_BYTES },
	{ "resident_bytes", "RSS", COLUMN_BYTES },
	{ "touched_bytes", "TOUCHED", COLUMN_BYTES },
	{ "touched_4k_entries", "IN-4K", COLUMN_COUNT },
	{ "touched_2m_entries", "IN-2M", COLUMN_COUNT },
	{ "dirty_bytes", "DIRTY", COLUMN_BYTES },
	{ "lazy_free_bytes", "LAZY-FREE", COLUMN_BYTES },
	{ "window_ns", NULL, COLUMN_DURATION },
	{ "name", "NAME", COLUMN_PATH },
};

static const struct column cold_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "cold_bytes", "COLD", COLUMN_BYTES },
	{ "resident_bytes", "RSS", COLUMN_BYTES },
	{ "idle_ns", "IDLE", COLUMN_DURATION },
	{ "made_by", "MADE-BY", COLUMN_TEXT },
	{ "start", NULL, COLUMN_ADDRESS },
	{ "name", "NAME", COLUMN_PATH },
	STACK_COLUMNS,
};

static const struct column candidate_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "start", "START", COLUMN_ADDRESS },
	{ "size_bytes", "SIZE", COLUMN_BYTES },
	{ "saved_entries", "TLB-ENTRIES-SAVED", COLUMN_COUNT },
	{ "added_bytes", "MEMORY-ADDED", COLUMN_BYTES },
	{ "name", "NAME", COLUMN_PATH },
};

static const struct column map_columns[] = {
	{ "pid", NULL, COLUMN_ID },       { "start", NULL, COLUMN_ADDRESS },
	{ "name", NULL, COLUMN_PATH },    { "size_bytes", NULL, COLUMN_BYTES },
	{ "time_ns", NULL, COLUMN_TIME }, { "touched_bytes", NULL, COLUMN_BYTES },
	{ "shades", NULL, COLUMN_TEXT },
};

static const struct table_schema mappings_schema = { "working_set", "Memory in use",
						     TABLE_COLUMNS(mapping_columns), SHOWN_ROWS };
static const struct table_schema cold_schema = { "cold_stacks",
						 "Cold memory, by the code that mapped it",
						 TABLE_COLUMNS(cold_columns), SHOWN_ROWS };
static const struct table_schema candidates_schema = { "huge_candidates",
						       "Where huge pages would gain most",
						       TABLE_COLUMNS(candidate_columns), 3 };
static const struct table_schema map_schema = { "heat_map", NULL, TABLE_COLUMNS(map_columns),
						TABLE_NOT_IN_TEXT };

/* An item of one of a heat's lists. */
struct entry {
	const struct process *process;
	const void *item;
	double rank;
};

typedef ARRAY(struct entry) entry_list;

static int highest_first(const void *left, const void *right)
{
	const struct entry *a = left;
	const struct entry *b = right;

	return COMPARE(b->rank, a->rank) ?: COMPARE(a->process->serial, b->process->serial) ?:
	       COMPARE(a->item, b->item);
}

static void add_mapping(const struct scene *scene, struct table *table,
			const struct process *process, const struct heat_mapping *mapping)
{
	uint64_t window_ns = process->space->heat->period.length_ns;

	TABLE_ROW(table, pid_cell(process), cell_uint(mapping->start),
		  cell_uint(mapping->end - mapping->start),
		  cell_if(scene->has_sizes, cell_uint(mapping->resident_bytes)),
		  cell_if(window_ns, cell_uint(mapping->touched_bytes)),
		  cell_if(window_ns, cell_uint(mapping->touched_bytes / (4 * KIB))),
		  cell_if(window_ns, cell_uint(mapping->touched_regions)),
		  cell_uint(mapping->use.dirty_bytes), cell_uint(mapping->use.lazy_bytes),
		  cell_if(window_ns, cell_uint(window_ns)), cell_text(mapping->name));
}

static void add_mappings(const struct scene *scene, const struct cold_memory *cold)
{
	struct table *table = report_add_table(scene->report, &mappings_schema);
	entry_list entries = { 0 };
	uint64_t locked_ns = 0;

	SCENE_FOR_EACH_OWNER(process, scene) {
		if (!process->space->heat)
			continue;
		locked_ns = MAX(locked_ns, process->space->heat->most_locked_ns);
		ARRAY_FOR_EACH(mapping, &process->space->heat->mappings)
			ARRAY_PUSH(&entries, (struct entry){ process, mapping,
							     (double)mapping->resident_bytes });
	}
	ARRAY_SORT(&entries, highest_first);
	ARRAY_FOR_EACH(entry, &entries)
		add_mapping(scene, table, entry->process, entry->item);
	if (cold->period_ns)
		table_add_note(table,
			       "%s of the %s resident was touched in the last window, of %s. Each "
			       "measurement "
			       "could hold up mapping calls for at most %s.",
			       units_bytes(cold->touched_bytes).text,
			       units_bytes(cold->resident_bytes).text,
			       units_duration(cold->period_ns).text,
			       units_duration(locked_ns).text);
	else if (scene->trace->start.period_ns)
		table_add_note(table,
			       "No window of %s has ended; give --working-set a shorter time.",
			       units_duration(scene->trace->start.period_ns).text);
	else
		table_add_note(table, "Touches were not measured; trace with --working-set TIME.");
	ARRAY_FREE(&entries);
}

static void add_cold(const struct scene *scene, const struct cold_memory *cold)
{
	struct table *table = report_add_table(scene->report, &cold_schema);

	ARRAY_FOR_EACH(each, &cold->owners)
		TABLE_ROW(table, cell_uint(each->process->pid), cell_uint(each->owner->cold_bytes),
			  cell_uint(each->owner->resident_bytes), cell_uint(each->idle_ns),
			  cell_text(agent_name(each->owner->agent)),
			  cell_uint(each->mapping->start), cell_text(each->mapping->name),
			  STACK_CELLS(scene, each->owner->stack, each->owner->agent < MAP_CALLS));
	short_stacks_tell_apart(table);
}

/* The entries saved, less one for each small page's worth of memory that is added. */
static double gain_of(const struct scene *scene, const struct huge_candidate *candidate)
{
	return (double)candidate->saved_entries -
	       (double)candidate->added_bytes / (double)scene->page_size;
}

static void add_candidates(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &candidates_schema);
	entry_list entries = { 0 };

	SCENE_FOR_EACH_OWNER(process, scene)
		if (process->space->heat)
			ARRAY_FOR_EACH(candidate, &process->space->heat->candidates)
				ARRAY_PUSH(&entries, (struct entry){ process, candidate,
								     gain_of(scene, candidate) });
	ARRAY_SORT(&entries, highest_first);
	ARRAY_FOR_EACH(entry, &entries) {
		const struct huge_candidate *candidate = entry->item;

		TABLE_ROW(table, cell_uint(entry->process->pid), cell_uint(candidate->start),
			  cell_uint(candidate->end - candidate->start),
			  cell_uint(candidate->saved_entries), cell_uint(candidate->added_bytes),
			  cell_text(entry->process->space->heat->mappings.items[candidate->mapping]
					    .name));
	}
	ARRAY_FREE(&entries);
}

static void add_map(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &map_schema);

	SCENE_FOR_EACH_OWNER(process, scene)
		if (process->space->heat)
			ARRAY_FOR_EACH(mapping, &process->space->heat->history)
				TABLE_ROW(table, cell_uint(process->pid), cell_uint(mapping->start),
					  cell_text(mapping->name),
					  cell_uint(mapping->end - mapping->start),
					  cell_uint(mapping->period_end_ns),
					  cell_uint(mapping->touched_bytes),
					  cell_text(mapping->shades));
}

static void render_heat(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct cold_memory cold = cold_memory_gather(&scene);

	add_mappings(&scene, &cold);
	add_cold(&scene, &cold);
	add_candidates(&scene);
	add_map(&scene);
	ARRAY_FREE(&cold.owners);
}

const struct view heat_view = {
	.name = "heat",
	.summary = "how much is in use; needs --working-set",
	.render = render_heat,
};
