#include "model/model.h"

#include <stdio.h>

#include "model/counters.h"
#include "model/memory/faults.h"
#include "model/memory/map/claiming.h"
#include "model/memory/mapping.h"
#include "model/memory/paging.h"
#include "model/memory/readback.h"
#include "model/memory/usage.h"
#include "model/parts.h"
#include "model/stack_use.h"

#define LARGEST_PAGE_SHIFT 20

static void restart_series(struct model *model)
{
	series_restart(&model->series, &model->books);
	holdings_restart(&model->books.processes.commons.holdings, model->books.trace.now_ns);
	moments_restart(&model->moments, model->books.trace.now_ns);
	history_restart(&model->history, model->books.trace.now_ns);
}

struct model *model_create(const struct model_options *options)
{
	const struct filter *filter = &options->filter;
	struct model *model = NEW(struct model);
	struct stalls *stalls = &model->books.activity.stalls;

	model->books.options = *options;
	model->books.filters = filter->tid_count || filter->cpu_count || filter->comm ||
			       filter->file || filter->address.set;
	stalls->worst_faults.limit = options->slowest ? options->slowest : DEFAULT_WORST_STALLS;
	stalls->worst_calls.limit = stalls->worst_faults.limit;
	trace_info_init(&model->books.trace);
	process_table_init(&model->books.processes, options->count_all);
	model->books.io = io_model_create(&model->books.options);
	model->calls = call_model_create(&model->books.options, &model->books.processes);
	restart_series(model);
	return model;
}

void model_destroy(struct model *model)
{
	if (!model)
		return;
	moments_deinit(&model->moments);
	history_deinit(&model->history);
	series_deinit(&model->series);
	snapshot_clear(&model->snapshot);
	call_model_destroy(model->calls);
	io_model_destroy(model->books.io);
	activity_clear(&model->books.activity);
	module_table_deinit(&model->modules);
	stack_table_deinit(&model->books.stacks);
	cgroup_table_deinit(&model->cgroups);
	process_table_deinit(&model->books.processes);
	trace_info_deinit(&model->books.trace);
	free(model);
}

void model_keep_history(struct model *model)
{
	model->keeps_history = true;
}

/* False if the event's process is unknown, or can change no target's address space. */
static inline bool begin_change(struct change *change, struct model *model,
				const struct event *event, enum change_cause cause)
{
	struct process *process = process_table_find(&model->books.processes, event->pid);

	if (!process || !process->space || !process->space->owner)
		return false;
	*change = (struct change){ .books = &model->books,
				   .event = event,
				   .process = process,
				   .thread = process_thread(process, event->tid),
				   .space = process->space,
				   .account = &process->space->owner->account,
				   .cause = cause };
	series_advance(&model->series, event->time_ns);
	return true;
}

static inline void end_change(struct model *model, const struct change *change)
{
	struct space *space = change->space;
	uint64_t counted = change->cause == CAUSE_FAULT && change->event->type != EVENT_VMAS
				   ? change->thread->fault.counted_bytes
				   : 0;

	if (counted || space->overdue_bytes)
		counters_follow(&model->books, &model->series, space, counted);
	space->owner->peak_rss_bytes = MAX(space->owner->peak_rss_bytes, space_resident(space));
	series_observe_pages(&model->series, model->books.events);
	if (model->series.peaks[PEAK_RSS].events == model->books.events)
		holdings_mark_peak(&space->commons->holdings);
}

static void apply_pages(struct model *model, const struct change *change)
{
	struct space *space = change->space;
	uint64_t before = space->usage.all.rss_bytes;

	paging_apply(change, &change->event->pages);
	if (space->overdue_bytes && change->cause != CAUSE_FAULT &&
	    space->usage.all.rss_bytes < before)
		counters_settle(&model->books, space, before - space->usage.all.rss_bytes);
}

static enum change_cause cause_of(const struct event *event)
{
	if (event->type == EVENT_FAULT)
		return CAUSE_FAULT;
	if (event->type == EVENT_VMAS)
		return event->vmas.cause;
	return event->type == EVENT_PAGES ? event->pages.cause : CAUSE_CALL;
}

static void apply_to_space(struct model *model, const struct event *event)
{
	struct change change;

	if (!begin_change(&change, model, event, cause_of(event)))
		return;
	switch (event->type) {
	case EVENT_FAULT:
		faults_apply(&change);
		break;
	case EVENT_MAP_CALL:
		mapping_apply_call(&change);
		break;
	case EVENT_PAGES:
		apply_pages(model, &change);
		break;
	case EVENT_VMAS:
		readback_apply(&change);
		series_observe_map(&model->series, model->books.events);
		break;
	case EVENT_CREATOR:
		mapping_restore_creator(&change);
		break;
	case EVENT_SHARED_PAGES: /* no peak, as the other sharers have yet to be heard */
		return claiming_apply(change.space, &event->shared_pages);
	case EVENT_REGION:
		return space_label(change.space, &event->region);
	case EVENT_RESIDENT_SIZE:
		space_state_size(change.space, &event->resident_size);
		model->books.trace.sizes_stated = true;
		break;
		CASES_OF(USAGE)
		return usage_apply(&change);
		CASES_OF(PRESSURE)
		CASES_OF(TRACE)
		CASES_OF(TASK)
		CASES_OF(IO)
		CASES_OF(CALLS)
		CASES_OF(SNAPSHOT)
		break;
	}
	end_change(model, &change);
}

static void apply_exec(struct model *model, struct process *process, const struct event *event)
{
	if (!process->hidden && process->space->targets == 1)
		activity_count(&model->books.activity, ORIGIN_KERNEL, OPERATION_FREE,
			       process->space->vmas.count);
	process_table_exec(&model->books.processes, process, event);
}

static void name_thread(struct process *process, const struct event *event)
{
	snprintf(process_thread(process, event->tid)->comm, COMM_SIZE, "%s", event->thread.comm);
	if (event->tid == event->pid)
		snprintf(process->comm, COMM_SIZE, "%s", event->thread.comm);
}

static void apply_to_process(struct model *model, struct process *process,
			     const struct event *event)
{
	switch (event->type) {
	case EVENT_EXEC:
		apply_exec(model, process, event);
		break;
	case EVENT_EXIT:
		if (event->exit.oom_killed)
			process_table_note_oom_kill(&model->books.processes, process);
		process_table_exit(&model->books.processes, process, event->time_ns,
				   event->exit.status);
		break;
	case EVENT_PLACEMENT:
		process->inner_pid = event->placement.inner_pid;
		process->cgroup_key = cgroup_key(event->placement.cgroup);
		process->address_limit_bytes = event->placement.address_limit_bytes;
		break;
	case EVENT_TITLE:
		snprintf(process->title, sizeof(process->title), "%s", event->title.text);
		break;
	case EVENT_THREAD:
		name_thread(process, event);
		break;
	case EVENT_THREAD_EXIT:
		free(id_map_remove(&process->threads, event->tid));
		break;
	case EVENT_FAULT_TOTALS:
		process->faults_ever = (struct fault_counts){ event->fault_totals.minor,
							      event->fault_totals.major };
		break;
	case EVENT_RSS_CHECK:
		counters_apply_check(process->space, event->rss_check.unexplained_bytes);
		break;
	case EVENT_HIGH_WATER:
		counters_apply_high_water(&model->books, &model->series, process,
					  &event->high_water);
		break;
	case EVENT_PROCESS:
	case EVENT_CGROUP:
		CASES_OF(TRACE)
		CASES_OF(MEMORY)
		CASES_OF(USAGE)
		CASES_OF(PRESSURE)
		CASES_OF(IO)
		CASES_OF(CALLS)
		CASES_OF(SNAPSHOT)
		break;
	}
}

static void apply_task(struct model *model, const struct event *event)
{
	struct process *process = process_table_find(&model->books.processes, event->pid);
	enum event_type type = event->type;
	bool changes_spaces = type == EVENT_PROCESS || type == EVENT_EXEC || type == EVENT_EXIT;

	if (changes_spaces || type == EVENT_THREAD || type == EVENT_THREAD_EXIT)
		io_model_follow_task(model->books.io, event);
	if (changes_spaces && (process || type == EVENT_PROCESS))
		series_advance(&model->series, event->time_ns);
	if (type == EVENT_PROCESS)
		process_table_join(&model->books.processes, event);
	else if (type == EVENT_CGROUP)
		cgroup_table_update(
			&model->cgroups,
			(struct cgroup_moment){ event->time_ns,
						commons_real_bytes(&model->books.processes.commons),
						event->cgroup });
	else if (process)
		apply_to_process(model, process, event);
}

static void apply_pressure(struct model *model, const struct event *event)
{
	struct process *process = process_table_find(&model->books.processes, event->pid);
	struct change change;

	if (event->type == EVENT_CGROUP_PRESSURE)
		cgroup_table_update_pressure(&model->cgroups, &event->cgroup_pressure);
	else if (event->type == EVENT_CGROUP_FILE)
		cgroup_table_add_file(&model->cgroups, &event->cgroup_file);
	else if (event->type == EVENT_OOM && process)
		process_note_oom_cause(process, &event->oom);
	else if (event->type == EVENT_WAIT && begin_change(&change, model, event, CAUSE_CALL))
		tally_add(&model->books.activity.waited, WAIT_GROUP(event->pid, event->wait.cause),
			  change_sample(&change, &change.thread->wait_samples[event->wait.cause]),
			  &(struct tally_values){ { event->wait.duration_ns, 1 } });
}

static void apply_start(struct model *model, const struct event *event)
{
	uint32_t page_size = event->start.page_size;
	unsigned *shift = &model->books.processes.commons.page_shift;

	if (model->books.events != 1)
		return;
	while (*shift < LARGEST_PAGE_SHIFT && 1U << *shift < page_size)
		++*shift;
	trace_info_apply(&model->books.trace, event);
}

/* The state at attach is no history: the series starts from all of it, and keeps what was done. */
static void apply_ready(struct model *model, const struct event *event)
{
	if (model->books.trace.ready)
		return;
	trace_info_apply(&model->books.trace, event);
	restart_series(model);
	if (model->books.trace.start.continued)
		model_reset_activity(model, event->time_ns);
}

static void apply_counter(struct books *books, const struct event *event)
{
	struct process *process = process_table_find(&books->processes, event->pid);
	enum counter counter = event->counter.counter;

	books->trace.known_counters |= 1U << counter;
	books->activity.counters[counter] += event->counter.amount;
	if (process)
		process->counters[counter] += event->counter.amount;
}

void model_apply(struct model *model, const struct event *event)
{
	struct books *books = &model->books;

	if (model->keeps_history) {
		history_advance(&model->history, books, event->time_ns);
		moments_advance(&model->moments, books, event);
	}
	books->events++;
	books->trace.events++;
	books->trace.now_ns = MAX(books->trace.now_ns, event->time_ns);
	call_model_apply(model->calls, event);
	switch (event->type) {
	case EVENT_START:
		return apply_start(model, event);
	case EVENT_READY:
		return apply_ready(model, event);
	case EVENT_MODULE:
		return module_table_add(&model->modules, &event->module);
	case EVENT_STACK:
		return stack_table_define(&books->stacks, &event->stack_definition);
	case EVENT_STACKS_DROPPED:
		return stack_use_drop(model, &event->stacks_dropped);
	case EVENT_COUNTER:
		return apply_counter(books, event);
	case EVENT_TICK:
		holdings_tick(&books->processes.commons.holdings, event->time_ns);
		return trace_info_apply(&books->trace, event);
	case EVENT_END:
	case EVENT_LOSS:
	case EVENT_RESYNC:
	case EVENT_UNAVAILABLE:
	case EVENT_COST:
	case EVENT_NOTICE:
		return trace_info_apply(&books->trace, event);
		CASES_OF(MEMORY)
		CASES_OF(USAGE)
		return apply_to_space(model, event);
		CASES_OF(PRESSURE)
		return apply_pressure(model, event);
		CASES_OF(TASK)
		return apply_task(model, event);
		CASES_OF(IO)
		return io_model_apply(books->io, event);
		CASES_OF(SNAPSHOT)
		return snapshot_apply(&model->snapshot, event);
		CASES_OF(CALLS)
		return;
	}
}

void model_reset_activity(struct model *model, uint64_t time_ns)
{
	trace_info_reset_activity(&model->books.trace, time_ns);
	process_table_reset_activity(&model->books.processes, time_ns);
	cgroup_table_reset_activity(&model->cgroups);
	activity_clear(&model->books.activity);
	io_model_reset_activity(model->books.io, time_ns);
	call_model_reset_activity(model->calls);
	restart_series(model);
	model_begin_interval(model);
}

void model_begin_interval(struct model *model)
{
	model->books.activity.heap_calls_at_mark =
		model->books.activity.counters[COUNTER_HEAP_CALLS];
	trace_info_begin_interval(&model->books.trace);
	process_table_begin_interval(&model->books.processes, model->books.io);
}

uint64_t model_events_at_peak(const struct model *model, enum peak peak)
{
	return model->series.peaks[peak].events;
}
