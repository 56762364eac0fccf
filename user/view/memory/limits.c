/*
 * The limits view: how near each process is to vm.max_map_count, who takes it there, what failed.
 */
#include <errno.h>

#include "event/names.h"
#include "view/common/size_classes.h"
#include "view/common/stack_cells.h"
#include "view/io/scene.h"

#define SHOWN_PROCESSES 5
#define SHOWN_STACKS 3
#define STARTUP_VMAS 200 /* any program may gain as many, which makes no trend */
#define MIN_TREND_NS NS_PER_SECOND

static const struct column count_columns[] = {
	{ "pid", "PID", COLUMN_ID },
	{ "comm", "COMM", COLUMN_TEXT },
	{ "vmas", "VMAS", COLUMN_COUNT },
	{ "peak_vmas", "PEAK", COLUMN_COUNT },
	{ "max_map_count", "LIMIT", COLUMN_COUNT },
	{ "used", "USED", COLUMN_FRACTION },
	{ "vmas_per_second", "VMAS/s", COLUMN_REAL },
	{ "time_left_ns", "TIME-LEFT", COLUMN_DURATION },
	{ "holes", "HOLES", COLUMN_COUNT },
	{ "hole_bytes", NULL, COLUMN_BYTES },
	{ "largest_hole_bytes", "LARGEST", COLUMN_BYTES },
	{ "free_32_bit_bytes", NULL, COLUMN_BYTES },
};

static const struct column stack_columns[] = {
	{ "vmas_added", "ADDED", COLUMN_COUNT },
	{ "splits", "BY-SPLITTING", COLUMN_COUNT },
	{ "vmas_removed", "REMOVED", COLUMN_COUNT },
	{ "call", "CALL", COLUMN_TEXT },
	SAMPLED_STACK_COLUMNS,
};

static const struct column failure_columns[] = {
	{ "count", "COUNT", COLUMN_COUNT },
	{ "call", "CALL", COLUMN_TEXT },
	{ "error", "ERROR", COLUMN_TEXT },
	{ "errno", NULL, COLUMN_ID },
	{ "mean_length_bytes", "LENGTH", COLUMN_BYTES },
	{ "reason", "LIKELY-REASON", COLUMN_TEXT },
	SAMPLED_STACK_COLUMNS,
};

static const struct table_schema counts_schema = { "map_count", "Limits",
						   TABLE_COLUMNS(count_columns), SHOWN_PROCESSES };
const struct table_schema vma_stacks_table = { "vma_stacks", "Who adds VMAs",
					       TABLE_COLUMNS(stack_columns), SHOWN_STACKS };
static const struct table_schema failures_schema = { "failed_calls", "Failed mapping calls",
						     TABLE_COLUMNS(failure_columns), SHOWN_STACKS };

#define ANY_CALL MAP_CALLS

/* The first that fits is taken. */
static const struct {
	unsigned call, error;
	const char *reason;
} reasons[] = {
	{ MAP_CALL_MMAP, ENOMEM, "no room: RLIMIT_AS, overcommit or no hole so large" },
	{ MAP_CALL_MMAP, EEXIST, "MAP_FIXED_NOREPLACE met another mapping" },
	{ MAP_CALL_MMAP, EPERM, "below vm.mmap_min_addr, a noexec mount or a seal" },
	{ MAP_CALL_MMAP, ENODEV, "this kind of file cannot be mapped" },
	{ MAP_CALL_MMAP, EAGAIN, "RLIMIT_MEMLOCK" },
	{ MAP_CALL_BRK, ENOMEM, "RLIMIT_DATA, overcommit or a mapping in the way" },
	{ MAP_CALL_MREMAP, ENOMEM, "no room to grow in place, RLIMIT_AS or overcommit" },
	{ MAP_CALL_MREMAP, EFAULT, "the range spans more than one mapping" },
	{ MAP_CALL_MPROTECT, ENOMEM, "RLIMIT_DATA or overcommit" },
	{ MAP_CALL_MLOCK, ENOMEM, "RLIMIT_MEMLOCK" },
	{ MAP_CALL_MLOCK, EPERM, "RLIMIT_MEMLOCK is 0" },
	{ MAP_CALL_MLOCKALL, ENOMEM, "RLIMIT_MEMLOCK" },
	{ MAP_CALL_MLOCKALL, EPERM, "RLIMIT_MEMLOCK is 0" },
	{ MAP_CALL_MADVISE, EINVAL, "unaligned, or advice that does not apply here" },
	{ MAP_CALL_PRCTL, EINVAL, "a bad name or range, or no CONFIG_ANON_VMA_NAME" },
	{ ANY_CALL, EINVAL, "an unaligned address, a bad length or bad flags" },
	{ ANY_CALL, EACCES, "the file's mode or a security policy forbids it" },
	{ ANY_CALL, EBADF, "the descriptor is not open" },
	{ ANY_CALL, EPERM, "the mapping is sealed, or a privilege is missing" },
	{ ANY_CALL, ENOMEM, "the kernel ran out of memory" },
	{ ANY_CALL, EAGAIN, "a kernel resource was short for the moment" },
};

static const char *reason_for(struct failure failure)
{
	if (failure.hint != HINT_NONE)
		return failure.hint == HINT_MAP_COUNT ? "the process is at vm.max_map_count"
						      : "part of the range is not mapped";
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if ((reasons[i].call == ANY_CALL || reasons[i].call == failure.call) &&
		    reasons[i].error == failure.error)
			return reasons[i].reason;
	return NULL;
}

struct outlook {
	const struct process *process;
	uint64_t vmas, gained;
	struct cell rate, time_left;
};

static struct outlook outlook_of(const struct scene *scene, const struct process *process)
{
	const struct vma_count_mark *since = &process->space->trend[0];
	uint64_t period_ns = saturating_subtract(scene_moment_of(scene, process), since->time_ns);
	uint64_t limit = scene->trace->start.max_map_count;
	struct outlook outlook = { process, .vmas = process->space->vmas.count };

	if (!period_ns)
		return outlook;

	double per_ns = ((double)outlook.vmas - (double)since->vmas) / (double)period_ns;
	double left_ns = per_ns > 0 ? (double)saturating_subtract(limit, outlook.vmas) / per_ns : 0;

	outlook.rate = cell_real(per_ns * NS_PER_SECOND);
	outlook.gained = saturating_subtract(outlook.vmas, since->vmas);

	bool is_trend = per_ns > 0 && (outlook.gained > STARTUP_VMAS || period_ns >= MIN_TREND_NS);

	if (limit && !process->exited && is_trend && left_ns < 0x1p63)
		outlook.time_left = cell_uint((uint64_t)left_ns);
	return outlook;
}

static int fullest_first(const void *left, const void *right)
{
	const struct outlook *a = left;
	const struct outlook *b = right;

	return a->vmas != b->vmas ? COMPARE(b->vmas, a->vmas)
				  : COMPARE(a->process->serial, b->process->serial);
}

static void note_fullest(const struct scene *scene, struct table *table,
			 const struct outlook *outlook)
{
	const struct process *process = outlook->process;
	uint64_t limit = scene->trace->start.max_map_count;

	if (!limit) {
		table_add_note(table, "vm.max_map_count unavailable: the input does not give it");
		return;
	}
	table_add_note(
		table,
		"%s (%u) %s %s of the %s VMAs that vm.max_map_count allows (%s; at most %s).",
		process->comm, process->pid, process->exited ? "had" : "has",
		units_count(outlook->vmas).text, units_count(limit).text,
		share_text(outlook->vmas, limit).text,
		share_text(process->space->peak_vmas, limit).text);
	if (outlook->gained > STARTUP_VMAS && outlook->time_left.unsigned_value)
		table_add_note(table, "At its recent rate it reaches the limit in %s.",
			       units_duration(outlook->time_left.unsigned_value).text);
}

/* A 64-bit process has its stack far higher. */
static bool is_32_bit(const struct space *space)
{
	return space_first_vma(space, 2 * GIB, 4 * GIB) &&
	       !space_first_vma(space, 4 * GIB, ADDRESS_LIMIT);
}

/* Such a process runs out of addresses long before it runs out of VMAs. */
static void note_32_bit(struct table *table, const struct space *space, uint64_t largest_hole)
{
	uint64_t below_first = space_first_vma(space, 0, ADDRESS_LIMIT)->range.start;

	table_add_note(table,
		       "It is a 32-bit process, with %s of its 4G of addresses free, at most %s in "
		       "one piece.",
		       units_bytes(4 * GIB - space->usage.all.vm_bytes).text,
		       units_bytes(MAX(largest_hole, below_first)).text);
}

static void add_count(const struct scene *scene, struct table *table, const struct outlook *outlook)
{
	const struct process *process = outlook->process;
	const struct space *space = process->space;
	uint64_t limit = scene->trace->start.max_map_count;
	struct size_classes holes = { 0 };

	size_classes_add_holes(&holes, space);
	if (!table_row_count(table)) {
		note_fullest(scene, table, outlook);
		if (is_32_bit(space))
			note_32_bit(table, space, holes.largest);
	}
	TABLE_ROW(table, pid_cell(process), cell_text(process->comm), cell_uint(outlook->vmas),
		  cell_uint(space->peak_vmas), cell_if(limit, cell_uint(limit)),
		  cell_ratio(outlook->vmas, limit), outlook->rate, outlook->time_left,
		  cell_uint(holes.count), cell_uint(holes.bytes), cell_uint(holes.largest),
		  cell_if(is_32_bit(space), cell_uint(4 * GIB - space->usage.all.vm_bytes)));
}

static struct table *add_counts(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &counts_schema);
	ARRAY(struct outlook) outlooks = { 0 };

	SCENE_FOR_EACH_OWNER(process, scene)
		if (scene->has_map)
			ARRAY_PUSH(&outlooks, outlook_of(scene, process));
	ARRAY_SORT(&outlooks, fullest_first);
	ARRAY_FOR_EACH(outlook, &outlooks)
		add_count(scene, table, outlook);
	ARRAY_FREE(&outlooks);
	return table;
}

static void add_stacks(const struct scene *scene)
{
	struct table *table = report_add_table(scene->report, &vma_stacks_table);
	tally_rows rows = tally_list(&scene->activity->reshaped, RESHAPED_ADDED);

	stack_note_sampling(scene, table, &rows);
	ARRAY_FOR_EACH(row, &rows)
		TABLE_ROW(table, cell_uint(row->values.of[RESHAPED_ADDED]),
			  cell_uint(row->values.of[RESHAPED_SPLITS]),
			  cell_uint(row->values.of[RESHAPED_REMOVED]),
			  cell_text(agent_name(row->group)), SAMPLED_STACK_CELLS(scene, row));
	ARRAY_FREE(&rows);
}

static void add_failures(const struct scene *scene, struct table *lead)
{
	struct table *table = report_add_table(scene->report, &failures_schema);
	tally_rows rows = tally_list(&scene->activity->failed, FAILED_COUNT);
	uint64_t at_limit = 0;

	ARRAY_FOR_EACH(row, &rows) {
		struct failure failure = (union failure_group){ .group = row->group }.failure;
		uint64_t count = row->values.of[FAILED_COUNT];

		at_limit += failure.hint == HINT_MAP_COUNT ? count : 0;
		if (count)
			TABLE_ROW(table, cell_uint(count), cell_text(map_call_name(failure.call)),
				  io_error_cell(failure.error), cell_uint(failure.error),
				  cell_uint(row->values.of[FAILED_BYTES] / count),
				  cell_text(reason_for(failure)), SAMPLED_STACK_CELLS(scene, row));
	}
	if (at_limit)
		table_add_note(lead,
			       "%s call%s failed at the limit. Raise vm.max_map_count, or split "
			       "fewer mappings.",
			       units_count(at_limit).text, plural(at_limit));
	else if (scene->trace->start.without_syscalls && scene->has_pages)
		table_add_note(lead, "Failed calls unavailable: needs the full mode");
	else if (!rows.count && scene->has_pages)
		table_add_note(lead, "No mapping call failed.");
	ARRAY_FREE(&rows);
}

static void render_limits(const struct view_context *context, struct report *report)
{
	struct scene scene = scene_of(context, report);
	struct table *lead = add_counts(&scene);

	add_stacks(&scene);
	add_failures(&scene, lead);
	scene_note_missing_state(&scene, lead, false);
}

const struct view limits_view = {
	.name = "limits",
	.needs_call_results = true,
	.summary = "VMAs against vm.max_map_count, holes and failed calls",
	.render = render_limits,
};
