#include "model/calls/call_model.h"

#include <math.h>

#include "model/calls/frames.h"
#include "model/calls/leaves.h"
#include "model/calls/stacks.h"
#include "model/process/process_table.h"

/* Only imported traces have tags, so a live one need not wait for them. */
#define RECORDS_HELD_LIVE 64
#define RECORDS_HELD_IMPORTED (1U << 20)

static void set_capacity(struct call_model *calls, uint32_t cpu, uint32_t capacity)
{
	uint32_t *kept = NEW(uint32_t);

	*kept = capacity;
	ARRAY_FOR_EACH(given, &calls->options->calls.capacity.given)
		if (given->cpu == cpu)
			*kept = given->capacity;
	free(id_map_put(&calls->capacities, cpu, kept));
}

struct call_model *call_model_create(const struct model_options *options,
				     const struct process_table *processes)
{
	const struct filter *filter = &options->filter;
	struct call_model *calls = NEW(struct call_model);

	calls->options = options;
	calls->processes = processes;
	calls->filters_tasks = filter->tid_count || filter->cpu_count || filter->comm;
	calls->records_held = RECORDS_HELD_LIVE;
	calls->tags = NEW(struct tag_table);
	ARRAY_FOR_EACH(given, &options->calls.capacity.given)
		set_capacity(calls, given->cpu, given->capacity);
	return calls;
}

void call_model_destroy(struct call_model *calls)
{
	call_stacks_deinit(calls);
	group_table_clear(&calls->groups);
	call_tree_deinit(&calls->tree);
	id_map_clear(&calls->thread_names, free);
	id_map_clear(&calls->capacities, free);
	tag_table_deinit(calls->tags);
	free(calls->tags);
	function_table_deinit(&calls->functions);
	free(calls);
}

bool call_model_admits(const struct call_model *calls, const struct event *event)
{
	if (!calls->filters_tasks)
		return true;

	const struct process *process = process_table_find(calls->processes, event->pid);
	const char *comm = process ? process->comm : id_map_get(&calls->thread_names, event->tid);

	return filter_admits_task(&calls->options->filter, event, comm ? comm : "");
}

uint32_t call_model_capacity(const struct call_model *calls, uint32_t cpu)
{
	const uint32_t *capacity = id_map_get(&calls->capacities, cpu);

	return capacity && !calls->options->calls.capacity.off ? *capacity : CAPACITY_FULL;
}

uint64_t call_model_scale(struct call_model *calls, uint64_t time_ns, uint32_t capacity)
{
	if (capacity == CAPACITY_FULL)
		return time_ns;
	calls->caveats.scaled = true;
	return ((unsigned __int128)time_ns * capacity + CAPACITY_FULL / 2) / CAPACITY_FULL;
}

static void add_profile(struct call_model *calls, const struct event *event)
{
	const struct function_profile_event *row = &event->function_profile;
	const struct function *function = function_table_find(&calls->functions, row->function);

	if (!function || !row->count || !call_model_admits(calls, event) ||
	    !tags_satisfy(calls->tags, 0, &calls->options->calls.tags))
		return;

	struct call_group *group = group_table_row(&calls->groups, function, event->cpu,
						   tag_table_set(calls->tags, 0));
	uint32_t capacity = call_model_capacity(calls, event->cpu);
	double factor = (double)capacity / CAPACITY_FULL;

	group->count = saturating_add(group->count, row->count);
	if (!row->total_ns)
		return;
	distribution_add_summary(
		&group->cum, row->count, call_model_scale(calls, row->total_ns, capacity),
		row->has_variance ? (double)row->variance_ns2 * factor * factor : NAN);
}

void call_model_apply(struct call_model *calls, const struct event *event)
{
	switch (event->type) {
	case EVENT_FAULT:
	case EVENT_MAP_CALL:
	case EVENT_IO_CALL:
		call_leaves_apply(calls, event);
		break;
	case EVENT_FUNCTION_ENTRY:
		call_stacks_enter(calls, event);
		break;
	case EVENT_FUNCTION_EXIT:
		call_stacks_exit(calls, event);
		break;
	case EVENT_TAG:
		call_stacks_tag(calls, event);
		break;
	case EVENT_FUNCTION:
		function_table_define(&calls->functions, &event->function, &calls->options->calls);
		break;
	case EVENT_CAPACITY:
		set_capacity(calls, event->cpu, event->capacity.capacity);
		break;
	case EVENT_FUNCTION_PROFILE:
		add_profile(calls, event);
		break;
	case EVENT_START:
		if (!*event->start.version)
			calls->records_held = RECORDS_HELD_IMPORTED;
		break;
	case EVENT_THREAD:
		if (!event->pid)
			free(id_map_put(&calls->thread_names, event->tid,
					xstrdup(event->thread.comm)));
		break;
	case EVENT_THREAD_EXIT:
	case EVENT_EXEC:
	case EVENT_EXIT:
	case EVENT_END:
		call_stacks_abandon(calls, event);
		break;
	default:
		break;
	}
}

void call_model_reset_activity(struct call_model *calls)
{
	size_t position = 0;

	for (struct call_stack *stack; (stack = id_map_next(&calls->stacks, &position));)
		frames_reset_activity(calls, stack);
	position = 0;
	for (struct function *function;
	     (function = id_map_next(&calls->functions.by_name, &position));)
		function->timed_calls = 0;
	call_tree_drop(&calls->tree, &calls->tree.roots);
	group_table_clear(&calls->groups);
	calls->caveats = (struct call_caveats){ 0 };
}

struct call_caveats call_model_caveats(const struct call_model *calls)
{
	struct call_caveats caveats = calls->caveats;

	caveats.tags_dropped = calls->tags->overflowed;
	return caveats;
}

const struct model_options *call_model_options(const struct call_model *calls)
{
	return calls->options;
}

bool call_model_has_functions(const struct call_model *calls)
{
	return calls->functions.by_id.count;
}

bool call_model_has_tags(const struct call_model *calls)
{
	return calls->tags->sets.count;
}
