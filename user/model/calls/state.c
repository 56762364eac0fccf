#include "model/calls/state.h"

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
	const uint32_t *capacity =
		id_map_get(&calls->given_capacities, cpu) ?: id_map_get(&calls->capacities, cpu);

	return capacity && !calls->options->calls.capacity.off ? *capacity : CAPACITY_FULL;
}

uint64_t call_model_scale(struct call_model *calls, uint64_t time_ns, uint32_t capacity)
{
	if (capacity == CAPACITY_FULL)
		return time_ns;
	calls->caveats.scaled = true;
	return ((unsigned __int128)time_ns * capacity + CAPACITY_FULL / 2) / CAPACITY_FULL;
}
