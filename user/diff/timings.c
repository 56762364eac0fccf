#include "diff/timings.h"

#include "base/cleanup.h"
#include "diff/parts.h"
#include "event/names.h"
#include "model/calls/profile.h"
#include "model/io/state.h"
#include "model/parts.h"

static struct timing *timing_named(struct id_map *timings, const char *name)
{
	uint64_t key = hash_function_name(name, strlen(name));
	struct timing *timing = id_map_get(timings, key);

	if (!timing) {
		timing = NEW(struct timing);
		*timing = (struct timing){ .key = key, .name = xstrdup(name) };
		id_map_put(timings, key, timing);
	}
	return timing;
}

static void add_to(struct figure *figure, bool known, uint64_t value)
{
	figure->known |= known;
	figure->value = saturating_add(figure->value, value);
}

/* With METRICS for @metric, it counts towards none. */
static void add_latency(struct run *run, enum metric metric, const char *group, const char *name,
			const struct histogram *histogram)
{
	if (!histogram->count)
		return;

	AUTO_FREE char *label = xasprintf("%s: %s", group, name);
	struct timing *timing = timing_named(&run->latencies, label);

	timing->count += histogram->count;
	add_to(&timing->total_ns, true, histogram->sum);
	distribution_add_histogram(&timing->durations, histogram);
	if (metric != METRICS)
		distribution_add_histogram(&run->distributions[metric], histogram);
}

static void take_io_latencies(struct run *run, const struct io_model *io)
{
	size_t position = 0;

	for (enum io_call call = 0; call < IO_CALLS; call++)
		for (enum descriptor_kind kind = 0; kind < DESCRIPTOR_KINDS; kind++)
			add_latency(run, kind == DESCRIPTOR_DISK ? METRIC_FILE_LATENCY : METRICS,
				    kind == DESCRIPTOR_DISK ? "file" : descriptor_kind_name(kind),
				    io_call_name(call),
				    &io->calls.statistics[call][kind].latency_ns);
	for (const struct io_device *disk; (disk = id_map_next(&io->devices.by_number, &position));)
		for (enum block_operation operation = 0; operation < BLOCK_OPERATIONS; operation++)
			add_latency(run, METRIC_BLOCK_LATENCY, "block",
				    block_operation_name(operation), &disk->device_ns[operation]);
}

void timings_take_latencies(struct run *run, const struct model *model)
{
	const struct stalls *stalls = &model_activity(model)->stalls;

	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
		add_latency(run, METRIC_FAULT_LATENCY, "fault", fault_kind_name(kind),
			    &stalls->faults[kind]);
	for (enum map_call call = 0; call < MAP_CALLS; call++)
		add_latency(run, METRIC_MAPPING_LATENCY, "mapping", map_call_name(call),
			    &stalls->calls[call]);
	take_io_latencies(run, model_io(model));
	for (enum metric mean = METRIC_FAULT_LATENCY; mean <= METRIC_BLOCK_LATENCY; mean += 2) {
		run->figures[mean] = figure_of_real(distribution_mean(&run->distributions[mean]));
		run->figures[mean + 1] =
			figure_of_real(distribution_percentile(&run->distributions[mean], 99));
	}
	add_to(&run->figures[METRIC_FILE_TIME], run->figures[METRIC_FILE_READ].known,
	       run->distributions[METRIC_FILE_LATENCY].sum);
}

static void add_function(struct run *run, const struct call_group *group)
{
	struct timing *timing = timing_named(&run->functions, group->function->name);
	bool timed = group->cum.count || group->estimated;
	/* A function profile does not tell self times. */
	uint64_t own_ns =
		group->cum.summarised ? call_group_cum_ns(group) : call_group_self_ns(group);

	timing->count = saturating_add(timing->count, group->count);
	add_to(&timing->self_ns, timed && !group->cum.summarised, call_group_self_ns(group));
	add_to(&timing->total_ns, timed, call_group_cum_ns(group));
	distribution_merge(&timing->durations, &group->cum);
	add_to(&run->figures[METRIC_CALLS], true, group->count);
	add_to(&run->figures[METRIC_CALL_TIME], timed, own_ns);
	parts_add(&run->parts[METRIC_CALL_TIME][PART_FUNCTION], timing->key, timing->name, own_ns);
	parts_add(&run->parts[METRIC_CALLS][PART_FUNCTION], timing->key, timing->name,
		  group->count);
}

void timings_take_functions(struct run *run, const struct model *model)
{
	struct call_profile profile = call_profile_of(model_calls(model), BY_FUNCTION, true);

	run->figures[METRIC_CALLS].known = true;
	ARRAY_FOR_EACH(group, &profile.groups)
		if ((*group)->function->selected)
			add_function(run, *group);
	call_profile_clear(&profile);
}
