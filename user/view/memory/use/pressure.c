/* The pressure view: what fills the targets' cgroups, and what waiting for memory has cost. */
#include "event/names.h"
#include "view/common/shortage.h"
#include "view/common/stack_cells.h"
#include "view/common/tables.h"
#include "view/views.h"

#define SHOWN_ROWS 5
/* Below this, the kernel's figure and the sum of the waits are not worth comparing. */
#define NOTABLE_NS (10 * NS_PER_MS)

/* clang-format off */
#define CHARGE_COLUMNS                                                                             \
	{ "current_bytes", "CHARGE", COLUMN_BYTES },                                               \
	{ "limit_bytes", "LIMIT", COLUMN_BYTES },                                                  \
	{ "anon_bytes", "ANON", COLUMN_BYTES },                                                    \
	{ "file_bytes", "CACHE", COLUMN_BYTES },                                                   \
	{ "shmem_bytes", "SHMEM", COLUMN_BYTES },                                                  \
	{ "kernel_bytes", "KERNEL", COLUMN_BYTES },                                                \
	{ "page_table_bytes", NULL, COLUMN_BYTES },                                                \
	{ "socket_bytes", NULL, COLUMN_BYTES },                                                    \
	{ "swap_bytes", "SWAP", COLUMN_BYTES },                                                    \
	{ "working_set_bytes", "K8S", COLUMN_BYTES },                                              \
	{ "targets_bytes", "TARGETS", COLUMN_BYTES }
/* clang-format on */

#define DETAIL_CELL(usage, value) cell_if((usage)->has_details, cell_uint(value))
#define SIZE_CELL(value) cell_if(value, cell_uint(value))
#define CHARGE_CELLS(scene, usage, targets_bytes)                                                  \
	cell_uint((usage)->charge_bytes), SIZE_CELL(cgroup_nearest_limit(usage)),                  \
		cell_uint((usage)->anonymous_bytes), cell_uint((usage)->cache_bytes),              \
		cell_uint((usage)->shared_bytes), DETAIL_CELL(usage, (usage)->kernel_bytes),       \
		DETAIL_CELL(usage, (usage)->table_bytes),                                          \
		DETAIL_CELL(usage, (usage)->socket_bytes),                                         \
		DETAIL_CELL(usage, (usage)->swap_bytes),                                           \
		DETAIL_CELL(usage, shortage_evictable_by(usage)),                                  \
		resident_cell(scene, targets_bytes)

static const struct column memory_columns[] = {
	CHARGE_COLUMNS,
	{ "peak_bytes", NULL, COLUMN_BYTES },
	{ "max_bytes", NULL, COLUMN_BYTES },
	{ "high_bytes", NULL, COLUMN_BYTES },
	{ "stalled_ns", NULL, COLUMN_DURATION },
	{ "throttles", NULL, COLUMN_COUNT },
	{ "limit_hits", NULL, COLUMN_COUNT },
	{ "oom_kills", NULL, COLUMN_COUNT },
	{ "refaults", NULL, COLUMN_COUNT },
	{ "path", "CGROUP", COLUMN_PATH },
};

static const struct column history_columns[] = {
	{ "time_ns", "TIME", COLUMN_TIME },
	CHARGE_COLUMNS,
	{ "path", "CGROUP", COLUMN_PATH },
};

static const struct column file_columns[] = {
	{ "bytes", "IN-MEMORY", COLUMN_BYTES },
	{ "kind", "AS", COLUMN_TEXT },
	{ "path", NULL, COLUMN_PATH },
	{ "name", "FILE", COLUMN_PATH },
};

static const struct column stall_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "cause", "CAUSE", COLUMN_TEXT },
	{ "count", "COUNT", COLUMN_COUNT },
	{ "total_ns", "TIME", COLUMN_DURATION },
	SAMPLED_STACK_COLUMNS,
};

const struct table_schema cgroup_memory_table = { "cgroup_memory", "What fills the cgroups",
						  TABLE_COLUMNS(memory_columns), SHOWN_ROWS };
static const struct table_schema history_schema = { "cgroup_history", NULL,
						    TABLE_COLUMNS(history_columns),
						    TABLE_NOT_IN_TEXT };
static const struct table_schema files_schema = { "cgroup_files", "Files in memory",
						  TABLE_COLUMNS(file_columns), SHOWN_ROWS };
const struct table_schema reclaim_stalls_table = { "reclaim_stalls", "Waiting for memory",
						   TABLE_COLUMNS(stall_columns), SHOWN_ROWS };

static void add_cgroup(const struct scene *scene, struct table *table, const struct cgroup *cgroup)
{
	const struct cgroup_event *usage = &cgroup->usage;
	struct cgroup_pressure_event sums = cgroup_pressure(cgroup);
	bool known = cgroup->has_pressure;

	TABLE_ROW(table,
		  CHARGE_CELLS(scene, usage,
			       cgroup->history.items[cgroup->history.count - 1].targets_bytes),
		  cell_uint(cgroup->peak_bytes), SIZE_CELL(usage->limit_bytes),
		  SIZE_CELL(usage->high_bytes), cell_if(sums.has_times, cell_uint(sums.some_ns)),
		  cell_if(known, cell_uint(sums.throttles)),
		  cell_if(known, cell_uint(sums.limit_hits)),
		  cell_if(known, cell_uint(sums.oom_kills)),
		  cell_if(known, cell_uint(sums.refaults)), cell_text(usage->path));
	if (table_row_count(table) == 1 && sums.throttles)
		table_add_note(table, "%s went over memory.high %s times.", usage->path,
			       units_count(sums.throttles).text);
	if (table_row_count(table) == 1 && sums.limit_hits)
		table_add_note(table, "%s hit its hard limit %s times.", usage->path,
			       units_count(sums.limit_hits).text);
}

static void add_cgroups(const struct scene *scene, const cgroup_list *cgroups)
{
	struct table *memory = report_add_table(scene->report, &cgroup_memory_table);
	struct table *history = report_add_table(scene->report, &history_schema);
	struct table *files = report_add_table(scene->report, &files_schema);

	table_add_note(memory, cgroups->count
				       ? "K8S is the charge less idle cache, which Kubernetes "
					 "evicts by. TARGETS is what they have resident."
				       : "No memory cgroup is known.");
	ARRAY_FOR_EACH(each, cgroups) {
		const struct cgroup *cgroup = *each;

		add_cgroup(scene, memory, cgroup);
		ARRAY_FOR_EACH(moment, &cgroup->history)
			TABLE_ROW(history, cell_uint(moment->time_ns),
				  CHARGE_CELLS(scene, &moment->usage, moment->targets_bytes),
				  cell_text(cgroup->path));
		ARRAY_FOR_EACH(file, &cgroup->files)
			TABLE_ROW(files, cell_uint(file->bytes),
				  cell_text(file->is_shared_memory ? "shmem" : "cache"),
				  cell_text(cgroup->path), cell_text(file->name));
	}
	if (table_row_count(files))
		table_add_note(files, "These are within the targets' reach. A page is charged to "
				      "the cgroup that first used it.");
}

static void note_kernel_figure(struct table *table, const cgroup_list *cgroups, uint64_t waited_ns)
{
	uint64_t stalled_ns = 0;
	bool has_times = false;

	ARRAY_FOR_EACH(cgroup, cgroups) {
		has_times |= (*cgroup)->pressure.has_times;
		stalled_ns += cgroup_pressure(*cgroup).some_ns;
	}
	if (has_times && MAX(stalled_ns, waited_ns) >= NOTABLE_NS)
		table_add_note(
			table,
			"The kernel's pressure figure for their cgroups is %s. It leaves out dirty "
			"throttling, "
			"takes in other processes there, and counts waits that overlap once.",
			units_duration(stalled_ns).text);
}

static void add_stalls(const struct scene *scene, const cgroup_list *cgroups)
{
	struct table *table = report_add_table(scene->report, &reclaim_stalls_table);
	tally_rows rows = tally_list(&scene->activity->waited, WAITED_NS);
	uint64_t waited_ns = shortage_sum_waits(scene).total_ns;

	if (!scene->trace->start.has_waits)
		table_add_note(table,
			       "Waits for memory are unavailable: the input does not have them.");
	else if (rows.count)
		table_add_note(table, "Threads waited for memory for %s in all.",
			       units_duration(waited_ns).text);
	else
		table_add_note(table, "No thread waited for memory.");
	note_kernel_figure(table, cgroups, waited_ns);
	ARRAY_FOR_EACH(row, &rows)
		TABLE_ROW(table, cell_uint(WAIT_GROUP_PID(row->group)),
			  cell_text(wait_cause_name(WAIT_GROUP_CAUSE(row->group))),
			  cell_uint(row->values.of[WAITED_COUNT]),
			  cell_uint(row->values.of[WAITED_NS]), SAMPLED_STACK_CELLS(scene, row));
	short_stacks_tell_apart(table);
	ARRAY_FREE(&rows);
}

static void render_pressure(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	cgroup_list cgroups = shortage_list_cgroups(&scene);

	add_cgroups(&scene, &cgroups);
	add_stalls(&scene, &cgroups);
	ARRAY_FREE(&cgroups);
}

const struct view pressure_view = {
	.name = "pressure",
	.summary = "what fills the cgroup, and what its limit costs",
	.render = render_pressure,
};
