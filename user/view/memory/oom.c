/* The oom view: which targets the kernel killed for lack of memory, and what had grown in them. */
#include <stdio.h>

#include "base/cleanup.h"
#include "view/common/oom_text.h"
#include "view/common/stack_cells.h"

#define SHOWN_STACKS 3

static const struct column kill_columns[] = {
	{ "pid", NULL, COLUMN_ID },
	{ "comm", NULL, COLUMN_TEXT },
	{ "killed_ns", NULL, COLUMN_TIME },
	{ "rss_bytes", NULL, COLUMN_BYTES },
	{ "since_ns", NULL, COLUMN_TIME },
	{ "start_rss_bytes", NULL, COLUMN_BYTES },
	{ "cgroup", NULL, COLUMN_PATH },
	{ "limit_bytes", NULL, COLUMN_BYTES },
	{ "asker_pid", NULL, COLUMN_ID },
	{ "asker_comm", NULL, COLUMN_TEXT },
	{ "file_bytes", NULL, COLUMN_BYTES },
	{ "shmem_bytes", NULL, COLUMN_BYTES },
	{ "kernel_bytes", NULL, COLUMN_BYTES },
};

static const struct column growth_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "grown_bytes", "GREW", COLUMN_BYTES },
	{ "resident_bytes", "RSS", COLUMN_BYTES },
	{ "made_by", "MADE-BY", COLUMN_TEXT },
	{ "address", "LARGEST-AT", COLUMN_ADDRESS },
	{ "name", "NAME", COLUMN_PATH },
	STACK_COLUMNS,
};

static const struct table_schema kills_schema = { "oom_kills", "Out of memory",
						  TABLE_COLUMNS(kill_columns), TABLE_NOT_IN_TEXT };
static const struct table_schema growth_schema = { "oom_growth", "What grew before the kill",
						   TABLE_COLUMNS(growth_columns), SHOWN_STACKS };

/* The memory that one stack made. */
struct suspect {
	uint32_t stack, agent;
	uint64_t grown_bytes, resident_bytes;
	const struct vma *largest; /* the VMA where most of it grew */
	uint64_t largest_bytes;
};

/* A part of a VMA that has one creator. */
struct stretch {
	const struct creation *creation;
	uint64_t resident_bytes;
	bool is_new; /* made since counting started, so that all of it is growth */
};

typedef ARRAY(struct stretch) pieces;

static uint64_t counted_since(const struct scene *scene, const struct process *process)
{
	return MAX(scene->trace->counting_since_ns, process->joined_ns);
}

static pieces split_by_creator(const struct space *space, const struct vma *vma, uint64_t since_ns)
{
	pieces list = { 0 };

	CREATORS_FOR_EACH_PART(part, &space->creators, &vma->range)
		ARRAY_PUSH(&list, (struct stretch){ part.creation,
						    page_tree_resident_in(&space->pages, part.start,
									  part.end),
						    part.creation->time_ns > since_ns });
	return list;
}

static void charge(struct id_map *suspects, const struct vma *vma, const struct stretch *piece,
		   uint64_t grown_bytes)
{
	uint64_t key = (uint64_t)piece->creation->agent << 32 | piece->creation->stack;
	struct suspect *suspect = id_map_get(suspects, key);

	if (!suspect) {
		suspect = NEW(struct suspect);
		suspect->stack = piece->creation->stack;
		suspect->agent = piece->creation->agent;
		id_map_put(suspects, key, suspect);
	}
	suspect->grown_bytes += grown_bytes;
	suspect->resident_bytes += piece->resident_bytes;
	if (!suspect->largest || grown_bytes > suspect->largest_bytes) {
		suspect->largest = vma;
		suspect->largest_bytes = grown_bytes;
	}
}

/* Only a VMA's size at the start is known, so its older pieces share their growth by size. */
static void charge_vma(struct id_map *suspects, const struct space *space, const struct vma *vma,
		       uint64_t since_ns)
{
	pieces list = split_by_creator(space, vma, since_ns);
	uint64_t old_bytes = 0;

	ARRAY_FOR_EACH(piece, &list)
		old_bytes += piece->is_new ? 0 : piece->resident_bytes;

	uint64_t old_growth = saturating_subtract(old_bytes, vma->counters[VMA_START_BYTES]);

	ARRAY_FOR_EACH(piece, &list)
		if (piece->resident_bytes)
			charge(suspects, vma, piece,
			       piece->is_new ? piece->resident_bytes
					     : (uint64_t)((__uint128_t)piece->resident_bytes *
							  old_growth / old_bytes));
	ARRAY_FREE(&list);
}

static int most_grown_first(const void *left, const void *right)
{
	const struct suspect *a = left;
	const struct suspect *b = right;

	return COMPARE(b->grown_bytes, a->grown_bytes)
		?: COMPARE(b->resident_bytes, a->resident_bytes)
		?: COMPARE(a->stack, b->stack)
		?: COMPARE(a->agent, b->agent);
}

static void add_suspects(const struct scene *scene, struct table *table,
			 const struct process *victim)
{
	struct id_map by_creator = { 0 };
	ARRAY(struct suspect) suspects = { 0 };
	size_t position = 0;

	SPACE_FOR_EACH_VMA(vma, victim->space)
		charge_vma(&by_creator, victim->space, vma, counted_since(scene, victim));
	for (const struct suspect *suspect; (suspect = id_map_next(&by_creator, &position));)
		ARRAY_PUSH(&suspects, *suspect);
	id_map_clear(&by_creator, free);
	ARRAY_SORT(&suspects, most_grown_first);
	ARRAY_FOR_EACH(suspect, &suspects)
		TABLE_ROW(table, cell_uint(victim->pid), cell_uint(suspect->grown_bytes),
			  cell_uint(suspect->resident_bytes), cell_text(agent_name(suspect->agent)),
			  cell_uint(suspect->largest->range.start),
			  cell_text(suspect->largest->name),
			  STACK_CELLS(scene, suspect->stack, suspect->agent < MAP_CALLS));
	ARRAY_FREE(&suspects);
}

static void add_kill(const struct scene *scene, struct table *table, const struct process *victim)
{
	uint64_t resident = victim->last.sizes.rss_bytes;
	uint64_t since_ns = counted_since(scene, victim);
	uint64_t start = victim->account.start_rss_bytes;
	struct oom_event cause =
		victim->oom_cause ? victim->oom_cause->event : (struct oom_event){ 0 };
	AUTO_FREE char *why = oom_text(scene, victim);
	char sizes[128] = "";

	TABLE_ROW(table, cell_uint(victim->pid), cell_text(victim->comm),
		  cell_uint(victim->exit_ns), resident_cell(scene, resident), cell_uint(since_ns),
		  resident_cell(scene, start), cell_text(cause.limit_bytes ? cause.cgroup : NULL),
		  cell_if(cause.limit_bytes, cell_uint(cause.limit_bytes)),
		  cell_if(cause.asker_pid, cell_uint(cause.asker_pid)), cell_text(cause.asker_comm),
		  cell_if(cause.limit_bytes, cell_uint(cause.cache_bytes)),
		  cell_if(cause.limit_bytes, cell_uint(cause.shared_bytes)),
		  cell_if(cause.limit_bytes, cell_uint(cause.kernel_bytes)));
	if (scene->has_pages)
		snprintf(sizes, sizeof(sizes), " with %s resident, %s in the %s before",
			 units_bytes(resident).text,
			 units_byte_change((int64_t)(resident - start)).text,
			 units_duration(saturating_subtract(victim->exit_ns, since_ns)).text);
	if (table_row_count(table) <= TABLE_SCREEN_ROWS)
		table_add_note(table, "The OOM killer ended %u (%s) at %s%s.%s", victim->pid,
			       victim->comm, units_duration(victim->exit_ns).text, sizes, why);
}

typedef ARRAY(const struct process *) process_list;

static int latest_exit_first(const void *left, const void *right)
{
	const struct process *a = *(const struct process *const *)left;
	const struct process *b = *(const struct process *const *)right;

	return COMPARE(b->exit_ns, a->exit_ns) ?: COMPARE(a->serial, b->serial);
}

static void render_oom(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *kills = report_add_table(report, &kills_schema);
	struct table *growth = report_add_table(report, &growth_schema);
	uint64_t count = scene.processes->oom_kills;
	process_list victims = { 0 };

	SCENE_FOR_EACH_PROCESS(process, &scene)
		if (process->oom_killed)
			ARRAY_PUSH(&victims, process);
	ARRAY_SORT(&victims, latest_exit_first);
	ARRAY_FOR_EACH(victim, &victims) {
		add_kill(&scene, kills, *victim);
		if (scene.has_pages && (*victim)->space)
			add_suspects(&scene, growth, *victim);
	}
	if (context->final && !count)
		table_add_note(kills, "The OOM killer ended no target.");
	else if (context->final && count > MIN(victims.count, TABLE_SCREEN_ROWS))
		table_add_note(kills, "It ended %s targets in all.", units_count(count).text);
	if (table_row_count(growth))
		table_add_note(growth, "By the code that mapped it; the growth view has the code "
				       "that touched it.");
	ARRAY_FREE(&victims);
}

const struct view oom_view = {
	.name = "oom",
	.summary = "OOM kills, and what grew before each",
	.render = render_oom,
};
