/*
 * Steady growth: over 1.5 s or more, memory rose in each of the last four fifths of the trace, by
 * 4 MiB in all. The first fifth is left to the program's start.
 */
#include "view/common/totals.h"
#include "view/findings/explanation.h"

#define LEAST_PERIOD_NS (1500 * NS_PER_MS)
#define LEAST_GAIN (4 * MIB)
#define FIFTHS 5
/* Each fifth must bring at least this part of the whole gain. */
#define LEAST_STEP_PART 16

/* The most that was resident until the end of each fifth. */
static void measure(const struct scene *scene, uint64_t highs[FIFTHS])
{
	series_points points = series_list(model_series(scene->context->model));
	uint64_t fifth_ns = totals_period_ns(scene) / FIFTHS + 1;

	ARRAY_FOR_EACH(point, &points)
		for (uint64_t i =
			     saturating_subtract(point->time_ns, scene->trace->counting_since_ns) /
			     fifth_ns;
		     i < FIFTHS; i++)
			highs[i] = MAX(highs[i], point->max_real_bytes);
	ARRAY_FREE(&points);
}

static bool is_steady(const uint64_t highs[FIFTHS])
{
	uint64_t gain = highs[FIFTHS - 1] - highs[0];

	for (size_t i = 1; i < FIFTHS; i++)
		if (highs[i] - highs[i - 1] < gain / LEAST_STEP_PART)
			return false;
	return gain >= LEAST_GAIN;
}

struct limit {
	const char *name; /* NULL for none */
	uint64_t bytes, room;
};

static void consider(struct limit *nearest, struct limit limit)
{
	if (limit.bytes && (!nearest->name || limit.room < nearest->room))
		*nearest = limit;
}

static struct limit nearest_limit(const struct scene *scene, const struct process *process,
				  uint64_t grown)
{
	const struct cgroup *cgroup =
		cgroup_table_find(model_cgroups(scene->context->model), process->cgroup_key);
	uint64_t available = scene->trace->start.available_bytes;
	uint64_t addresses = process->address_limit_bytes;
	struct limit nearest = { 0 };

	consider(&nearest, (struct limit){ "the machine's available", available,
					   saturating_subtract(available, grown) });
	consider(&nearest,
		 (struct limit){ "its address-space limit of", addresses,
				 saturating_subtract(addresses,
						     process_footprint(process).sizes.vm_bytes) });
	if (cgroup) {
		const struct cgroup_event *usage = &cgroup->usage;
		uint64_t limit = cgroup_nearest_limit(usage);

		/* The cache makes way. */
		consider(&nearest,
			 (struct limit){ "its cgroup's limit of", limit,
					 saturating_subtract(
						 limit, saturating_subtract(usage->charge_bytes,
									    usage->cache_bytes)) });
	}
	return nearest;
}

void growth_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	uint64_t period_ns = totals_period_ns(scene);
	uint64_t highs[FIFTHS] = { 0 };

	if (!scene->has_pages || period_ns < LEAST_PERIOD_NS)
		return;
	measure(scene, highs);

	struct culprit culprit =
		culprit_among_holders(inquiry, offsetof(struct peak_holder, recent_bytes));

	if (!is_steady(highs) || !culprit.holder)
		return;

	uint64_t gain = highs[FIFTHS - 1] - highs[0];
	double per_ns = (double)gain / ((double)period_ns * (FIFTHS - 1) / FIFTHS);
	const struct process *process = culprit_find_process(scene, culprit.holder->pid);
	bool is_diagnosed = finding_of_kind(inquiry, "leak");
	struct limit limit = process && !process->oom_killed ? nearest_limit(scene, process, gain)
							     : (struct limit){ 0 };
	struct finding *finding =
		finding_add(inquiry,
			    (struct finding){ "growth", URGENCY_GROWING, .bytes = gain,
					      .view = "peak", .table = "peak_stacks" },
			    "Memory grew steadily, by %s a second, to %s",
			    units_bytes((uint64_t)(per_ns * NS_PER_SECOND)).text,
			    units_bytes(highs[FIFTHS - 1]).text);

	if (limit.name && !culprit.holder->is_file && (double)limit.room / per_ns < 0x1p62)
		finding_append(finding, "; at that rate it reaches %s %s in %s", limit.name,
			       units_bytes(limit.bytes).text,
			       units_duration((uint64_t)((double)limit.room / per_ns)).text);
	finding_append(finding, ".");
	if (is_diagnosed || (process && process->oom_killed))
		return; /* an earlier finding names the code */
	finding_append(finding, " Growth is not yet a leak.");
	culprit.amount =
		MAX(culprit.amount, MIN(culprit.holder->grown_bytes, culprit.holder->real_bytes));
	explain_memory(inquiry, finding, culprit);
	if (!(scene->trace->start.sources & SOURCE_HEAP) && is_in_mapped_blocks(scene, culprit))
		finding_append(finding, " --heap shows whether any of it is freed.");
}
