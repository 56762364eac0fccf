#include "model/process/process_table.h"

#include <stdio.h>
#include <string.h>
#include <utlist.h>

void process_table_init(struct process_table *table, bool count_all)
{
	*table = (struct process_table){
		.commons = { .page_shift = SMALLEST_PAGE_SHIFT, .count_all = count_all },
	};
	table->commons.holdings.names = &table->commons.names;
}

static void drop_space(struct process *process)
{
	if (process->space && !--process->space->references)
		space_destroy(process->space);
	process->space = NULL;
}

static void free_process(struct process *process)
{
	drop_space(process);
	id_map_clear(&process->threads, free);
	free(process->oom_cause);
	free(process);
}

static void destroy_process(struct process_table *table, struct process *process)
{
	if (!process->hidden)
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it assumes broken links */
		DL_DELETE(table->targets, process);
	free_process(process);
}

void process_table_deinit(struct process_table *table)
{
	size_t position = 0;

	for (struct process *process; (process = id_map_next(&table->live, &position));) {
		if (process->space && process->space->owner)
			space_freeze(process->space);
		if (process->hidden)
			free_process(process);
	}
	for (struct process *process = table->targets, *next; process; process = next) {
		next = process->next;
		free_process(process);
	}
	id_map_clear(&table->live, NULL);
	holdings_deinit(&table->commons.holdings);
	sharing_deinit(&table->commons.sharing);
	name_pool_deinit(&table->commons.names);
}

static void enter_space(struct process *process, struct space *space)
{
	process->space = space;
	space->references++;
	space->targets += !process->hidden;
}

static void enter_new_space(struct process_table *table, struct process *process, uint64_t time_ns)
{
	enter_space(process, space_create(&table->commons, process->pid));
	process->space->owner = process;
	space_reset_activity(process->space, time_ns);
}

static struct process *other_target_in(const struct process_table *table,
				       const struct process *process)
{
	struct process *other = table->targets;

	while (other == process || other->exited || other->space != process->space)
		other = other->next;
	return other;
}

/* A target stops using its address space, for @cause. It keeps its reference. */
static void leave_space(struct process_table *table, struct process *process,
			enum growth_cause cause)
{
	struct space *space = process->space;
	uint64_t resident = space_resident(space);

	space->targets--;
	if (space->owner != process)
		return;
	process->account.ledger[cause] -= resident;
	/* The last remainder of a process stays on show; that of an earlier program does not. */
	process->account
		.ledger[cause == GROWTH_EXIT && !space->targets ? cause : GROWTH_UNEXPLAINED] -=
		space->unexplained_bytes;
	if (!space->targets) {
		space_freeze(space);
		return;
	}
	space->owner = other_target_in(table, process);
	space->owner->account.ledger[GROWTH_FORK] += resident;
	space->owner->account.ledger[GROWTH_UNEXPLAINED] += space->unexplained_bytes;
}

void process_table_join(struct process_table *table, const struct event *event)
{
	const struct process_event *joining = &event->process;
	struct process *earlier = process_table_find(table, event->pid);
	struct process *process = NEW(struct process);

	if (earlier)
		process_table_exit(table, earlier, event->time_ns, 0);

	const struct process *sharer =
		joining->shares_space_with ? process_table_find(table, joining->shares_space_with)
					   : NULL;

	*process = (struct process){ .pid = event->pid,
				     .parent_pid = joining->parent_pid,
				     .serial = ++table->joined,
				     .hidden = joining->hidden,
				     .in_interval = true,
				     .joined_ns = event->time_ns };
	snprintf(process->comm, sizeof(process->comm), "%s", joining->comm);
	id_map_put(&table->live, process->pid, process);
	if (sharer && sharer->space && sharer->space->owner)
		enter_space(process, sharer->space);
	if (process->hidden)
		return;
	if (!process->space)
		enter_new_space(table, process, event->time_ns);
	process->mark.rss_bytes = process->space->usage.all.rss_bytes;
	process->pinned =
		(joining->origin == PROCESS_ATTACHED || joining->origin == PROCESS_LAUNCHED) &&
		table->pinned < PINNED_PROCESSES_MAX;
	table->pinned += process->pinned;
	DL_APPEND(table->targets, process);
}

void process_table_exec(struct process_table *table, struct process *process,
			const struct event *event)
{
	if (process->hidden) {
		process_table_exit(table, process, event->time_ns, 0);
		return;
	}
	if (!process_owns_space(process))
		process->mark.rss_bytes = 0;
	leave_space(table, process, GROWTH_EXEC);
	drop_space(process);
	enter_new_space(table, process, event->time_ns);
	id_map_clear(&process->threads, free);
	process->title[0] = '\0';
	snprintf(process->comm, sizeof(process->comm), "%s", event->exec.comm);
}

static void drop_oldest_map(struct process_table *table)
{
	struct process *process = table->oldest_with_map;

	if (process->space)
		table->exited_map_bytes -= space_heap_bytes(process->space);
	drop_space(process);
	table->oldest_with_map = process->next_exited;
}

static void fold_oldest(struct process_table *table)
{
	struct process *process = table->oldest_exited;
	struct fault_counts faults = process_faults(process);
	struct others *others = &table->others;
	int64_t unexplained = process->left_shared ? 0 : process->last.unexplained_bytes;

	if (process == table->oldest_with_map)
		drop_oldest_map(table);
	others->count++;
	others->in_interval |= process->in_interval;
	others->faults.minor += faults.minor;
	others->faults.major += faults.major;
	others->faults_at_mark.minor += process->mark.faults.minor;
	others->faults_at_mark.major += process->mark.faults.major;
	others->unexplained_bytes += absolute(unexplained);
	memory_account_merge(&others->account, &process->account);
	table->oldest_exited = process->next_exited;
	table->exited_count--;
	destroy_process(table, process);
}

static void keep_within_budget(struct process_table *table, struct process *process)
{
	if (table->newest_exited)
		table->newest_exited->next_exited = process;
	else
		table->oldest_exited = table->oldest_with_map = process;
	table->newest_exited = process;
	table->exited_count++;
	if (process->space)
		table->exited_map_bytes += space_heap_bytes(process->space);
	while (table->exited_map_bytes > EXITED_MAPS_BYTES && table->oldest_with_map != process)
		drop_oldest_map(table);
	if (table->exited_count > EXITED_PROCESSES_MAX)
		fold_oldest(table);
}

void process_table_note_oom_kill(struct process_table *table, struct process *process)
{
	if (process->hidden)
		return;
	process->oom_killed = true;
	process->pinned |= ++table->oom_kills <= PINNED_VICTIMS_MAX;
}

void process_table_exit(struct process_table *table, struct process *process, uint64_t time_ns,
			uint32_t status)
{
	id_map_remove(&table->live, process->pid);
	if (process->hidden) {
		destroy_process(table, process);
		return;
	}
	process->last = process_footprint(process);
	table->real_bytes_at_exit = commons_real_bytes(&table->commons);
	leave_space(table, process, GROWTH_EXIT);
	process->exited = true;
	process->exit_ns = time_ns;
	process->exit_status = status;
	process->left_shared = process->space->targets > 0;
	if (process->left_shared)
		drop_space(process);
	id_map_clear(&process->threads, free);
	if (!process->pinned)
		keep_within_budget(table, process);
}

static void reset_process(struct process *process, uint64_t time_ns)
{
	struct space *space = process->space;

	process->faults_uncounted = process->faults_ever;
	process->account = (struct memory_account){ 0 };
	process->peak_rss_bytes = space_resident(space);
	memset(process->counters, 0, sizeof(process->counters));
	if (space->owner == process) {
		process->account.start_rss_bytes = space_resident(space) + space->unexplained_bytes;
		space_reset_activity(space, time_ns);
	}
}

void process_table_reset_activity(struct process_table *table, uint64_t time_ns)
{
	for (struct process *process = table->targets, *next; process; process = next) {
		next = process->next;
		if (process->exited)
			destroy_process(table, process);
		else
			reset_process(process, time_ns);
	}
	table->oldest_exited = table->oldest_with_map = table->newest_exited = NULL;
	table->exited_count = table->exited_map_bytes = 0;
	table->others = (struct others){ 0 };
	table->oom_kills = 0;
}

void process_table_begin_interval(struct process_table *table, const struct io_model *io)
{
	for (struct process *process = table->targets; process; process = process->next) {
		process->in_interval = !process->exited;
		process->mark = (struct interval_mark){
			.rss_bytes = process->exited ? process->last.sizes.rss_bytes
						     : space_resident(process->space),
			.faults = process_faults(process),
			.io = io_model_process_totals(io, process->serial),
		};
	}
	table->others.in_interval = false;
	table->others.faults_at_mark = table->others.faults;
	table->io_at_mark = io_model_totals(io);
}
