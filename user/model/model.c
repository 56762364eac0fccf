#include "model/model.h"

#include <stdio.h>

#include "model/memory/faults.h"
#include "model/memory/mapping.h"
#include "model/memory/paging.h"
#include "model/memory/readback.h"

#define LARGEST_PAGE_SHIFT 20

static void restart_series(struct model *model)
{
	series_restart(&model->series, &model->processes.commons.usage, model->trace.now_ns,
		       model->events);
	history_restart(&model->history, model->trace.now_ns);
}

struct model *model_create(const struct model_options *options)
{
	const struct filter *filter = &options->filter;
	struct model *model = NEW(struct model);
	struct stalls *stalls = &model->activity.stalls;

	model->options = *options;
	model->filters = filter->tid_count || filter->cpu_count || filter->comm || filter->file ||
			 filter->address.set;
	stalls->worst_faults.limit = options->slowest ? options->slowest : DEFAULT_WORST_STALLS;
	stalls->worst_calls.limit = stalls->worst_faults.limit;
	trace_info_init(&model->trace);
	process_table_init(&model->processes, options->count_all);
	model->io = io_model_create(&model->options);
	model->calls = call_model_create(&model->options, &model->processes);
	restart_series(model);
	return model;
}

void model_destroy(struct model *model)
{
	if (!model)
		return;
	history_deinit(&model->history);
	series_deinit(&model->series);
	snapshot_clear(&model->snapshot);
	call_model_destroy(model->calls);
	io_model_destroy(model->io);
	activity_clear(&model->activity);
	module_table_deinit(&model->modules);
	stack_table_deinit(&model->stacks);
	cgroup_table_deinit(&model->cgroups);
	process_table_deinit(&model->processes);
	trace_info_deinit(&model->trace);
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
	struct process *process = process_table_find(&model->processes, event->pid);

	if (!process || !process->space || !process->space->owner)
		return false;
	*change = (struct change){ .model = model,
				   .event = event,
				   .process = process,
				   .thread = process_thread(process, event->tid),
				   .space = process->space,
				   .account = &process->space->owner->account,
				   .cause = cause };
	series_advance(&model->series, event->time_ns);
	return true;
}

static inline void end_change(const struct change *change)
{
	struct process *owner = change->space->owner;

	owner->peak_rss_bytes = MAX(owner->peak_rss_bytes, change->space->usage.all.rss_bytes);
	series_observe_pages(&change->model->series, change->model->events);
}

static enum change_cause cause_of(const struct event *event)
{
	if (event->type == EVENT_VMAS)
		return event->vmas.cause;
	return event->type == EVENT_PAGES ? event->pages.cause : CAUSE_CALL;
}

static void apply_to_space(struct model *model, const struct event *event)
{
	struct change change;

	if (!begin_change(&change, model, event, cause_of(event)))
		return;
	if (event->type == EVENT_MAP_CALL) {
		mapping_apply_call(&change);
	} else if (event->type == EVENT_PAGES) {
		paging_apply(&change, &event->pages);
	} else if (event->type == EVENT_CREATOR) {
		creators_restore(&change.space->creators, &event->creator, change_stack(&change));
	} else {
		readback_apply(&change);
		series_observe_map(&model->series, model->events);
	}
	end_change(&change);
}

static void apply_exec(struct model *model, struct process *process, const struct event *event)
{
	if (!process->hidden && process->space->targets == 1) {
		model->activity.operations[ORIGIN_KERNEL][OPERATION_FREE] +=
			process->space->vmas.count;
		model->series.open.operations[OPERATION_FREE] += process->space->vmas.count;
	}
	process_table_exec(&model->processes, process, event);
}

static void name_thread(struct process *process, const struct event *event)
{
	snprintf(process_thread(process, event->tid)->comm, COMM_SIZE, "%s", event->thread.comm);
	if (event->tid == event->pid)
		snprintf(process->comm, COMM_SIZE, "%s", event->thread.comm);
}

static void check_rss(struct space *space, int64_t unexplained_bytes)
{
	if (!space || !space->owner)
		return;
	space->owner->account.ledger[GROWTH_UNEXPLAINED] +=
		(uint64_t)unexplained_bytes - (uint64_t)space->unexplained_bytes;
	space->unexplained_bytes = unexplained_bytes;
}

static void apply_to_process(struct model *model, const struct event *event)
{
	struct process *process = process_table_find(&model->processes, event->pid);

	if (!process)
		return;
	switch (event->type) {
	case EVENT_EXEC:
		series_advance(&model->series, event->time_ns);
		apply_exec(model, process, event);
		break;
	case EVENT_EXIT:
		series_advance(&model->series, event->time_ns);
		if (event->exit.oom_killed)
			process_table_note_oom_kill(&model->processes, process);
		process_table_exit(&model->processes, process, event->time_ns, event->exit.status);
		break;
	case EVENT_PLACEMENT:
		process->inner_pid = event->placement.inner_pid;
		process->cgroup_key = cgroup_key(event->placement.cgroup);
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
	case EVENT_RESIDENT_SIZE:
		if (process->space)
			space_state_size(process->space, &event->resident_size);
		model->trace.sizes_stated = true;
		break;
	default:
		check_rss(process->space, event->rss_check.unexplained_bytes);
	}
}

static void apply_start(struct model *model, const struct event *event)
{
	uint32_t page_size = event->start.page_size;
	unsigned *shift = &model->processes.commons.page_shift;

	if (model->events != 1)
		return;
	while (*shift < LARGEST_PAGE_SHIFT && 1U << *shift < page_size)
		++*shift;
	trace_info_apply(&model->trace, event);
}

/* The state at attach is no history: the series starts from all of it, and keeps what was done. */
static void apply_ready(struct model *model, const struct event *event)
{
	struct series_point before = model->series.open;

	if (model->trace.ready)
		return;
	trace_info_apply(&model->trace, event);
	restart_series(model);
	memcpy(model->series.open.operations, before.operations, sizeof(before.operations));
	if (model->trace.start.continued)
		model_reset_activity(model, event->time_ns);
}

static void apply_other(struct model *model, const struct event *event)
{
	io_model_apply(model->io, event);
	switch (event->type) {
	case EVENT_START:
		apply_start(model, event);
		break;
	case EVENT_READY:
		apply_ready(model, event);
		break;
	case EVENT_MODULE:
		module_table_add(&model->modules, &event->module);
		break;
	case EVENT_STACK:
		stack_table_define(&model->stacks, &event->stack_definition);
		break;
	case EVENT_PROCESS:
		series_advance(&model->series, event->time_ns);
		process_table_join(&model->processes, event);
		break;
	case EVENT_CGROUP:
		cgroup_table_update(&model->cgroups, &event->cgroup);
		break;
	case EVENT_PLACEMENT:
	case EVENT_EXEC:
	case EVENT_EXIT:
	case EVENT_THREAD:
	case EVENT_THREAD_EXIT:
	case EVENT_FAULT_TOTALS:
	case EVENT_RESIDENT_SIZE:
	case EVENT_RSS_CHECK:
		apply_to_process(model, event);
		break;
	default:
		snapshot_apply(&model->snapshot, event);
		trace_info_apply(&model->trace, event);
	}
}

void model_apply(struct model *model, const struct event *event)
{
	struct change change;

	if (model->keeps_history)
		history_advance(&model->history, model, event->time_ns);
	model->events++;
	model->trace.events++;
	model->trace.now_ns = MAX(model->trace.now_ns, event->time_ns);
	call_model_apply(model->calls, event);
	if (event->type == EVENT_FAULT) {
		if (!begin_change(&change, model, event, CAUSE_FAULT))
			return;
		faults_apply(&change);
		end_change(&change);
	} else if (event->type == EVENT_MAP_CALL || event->type == EVENT_VMAS ||
		   event->type == EVENT_PAGES || event->type == EVENT_CREATOR) {
		apply_to_space(model, event);
	} else {
		apply_other(model, event);
	}
}

void model_reset_activity(struct model *model, uint64_t time_ns)
{
	trace_info_reset_activity(&model->trace, time_ns);
	process_table_reset_activity(&model->processes, time_ns);
	cgroup_table_reset_activity(&model->cgroups);
	activity_clear(&model->activity);
	io_model_reset_activity(model->io, time_ns);
	call_model_reset_activity(model->calls);
	restart_series(model);
	model_begin_interval(model);
}

void model_begin_interval(struct model *model)
{
	trace_info_begin_interval(&model->trace);
	process_table_begin_interval(&model->processes, model->io);
}

uint64_t model_events_at_peak(const struct model *model, enum peak peak)
{
	return model->series.peaks[peak].events;
}
