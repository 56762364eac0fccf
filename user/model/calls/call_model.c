#include "model/calls/call_model.h"

#include <math.h>

#include "model/calls/frames.h"
#include "model/calls/leaves.h"
#include "model/calls/stacks.h"

/* Only imported traces have tags, so a live one need not wait for them. */
#define RECORDS_HELD_LIVE 64
#define RECORDS_HELD_IMPORTED (1U << 20)

static void set_capacity(struct call_model *calls, uint32_t cpu, uint32_t capacity)
{
	uint32_t *kept = NEW(uint32_t);

	*kept = capacity;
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
		id_map_put(&calls->given_capacities, given->cpu, &given->capacity);
	return calls;
}

void call_model_destroy(struct call_model *calls)
{
	call_stacks_deinit(calls);
	group_table_clear(&calls->groups);
	call_tree_deinit(&calls->tree);
	id_map_clear(&calls->thread_names, free);
	id_map_clear(&calls->capacities, free);
	id_map_clear(&calls->given_capacities, NULL);
	tag_table_deinit(calls->tags);
	free(calls->tags);
	function_table_deinit(&calls->functions);
	free(calls);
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

/* What other subjects' events mean for calls. */
static void follow_context(struct call_model *calls, const struct event *event)
{
	enum event_type type = event->type;

	if (type == EVENT_FAULT || type == EVENT_MAP_CALL || type == EVENT_IO_CALL)
		call_leaves_apply(calls, event);
	else if (type == EVENT_START && !*event->start.version)
		calls->records_held = RECORDS_HELD_IMPORTED;
	else if (type == EVENT_THREAD && !event->pid)
		free(id_map_put(&calls->thread_names, event->tid, xstrdup(event->thread.comm)));
	else if (type == EVENT_THREAD_EXIT || type == EVENT_EXEC || type == EVENT_EXIT ||
		 type == EVENT_END)
		call_stacks_abandon(calls, event);
}

void call_model_apply(struct call_model *calls, const struct event *event)
{
	switch (event->type) {
	case EVENT_FUNCTION_ENTRY:
		return call_stacks_enter(calls, event);
	case EVENT_FUNCTION_EXIT:
		return call_stacks_exit(calls, event);
	case EVENT_TAG:
		return call_stacks_tag(calls, event);
	case EVENT_FUNCTION:
		return function_table_define(&calls->functions, &event->function,
					     &calls->options->calls);
	case EVENT_CAPACITY:
		return set_capacity(calls, event->cpu, event->capacity.capacity);
	case EVENT_FUNCTION_PROFILE:
		return add_profile(calls, event);
		CASES_OF(TRACE)
		CASES_OF(TASK)
		CASES_OF(MEMORY)
		CASES_OF(USAGE)
		CASES_OF(PRESSURE)
		CASES_OF(IO)
		CASES_OF(SNAPSHOT)
		return follow_context(calls, event);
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
