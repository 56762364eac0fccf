#include "view/common/totals.h"

uint64_t totals_period_ns(const struct scene *scene)
{
	return saturating_subtract(scene->context->time_ns, scene->trace->counting_since_ns);
}

struct fault_counts totals_faults(const struct scene *scene)
{
	struct fault_counts total = scene->processes->others.faults;

	for (const struct process *process = scene->processes->targets; process;
	     process = process->next) {
		total.minor += process_faults(process).minor;
		total.major += process_faults(process).major;
	}
	return total;
}

uint64_t totals_fault_ns(const struct scene *scene)
{
	uint64_t total_ns = 0;

	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
		total_ns += scene->activity->stalls.faults[kind].sum;
	return total_ns;
}

uint64_t totals_real_bytes(const struct scene *scene)
{
	const struct process_table *processes = scene->processes;

	return processes->commons.usage.all.vmas ? commons_real_bytes(&processes->commons)
						 : processes->real_bytes_at_exit;
}

/* The kernel keeps a mark for each process, but none for several, nor since the attach. */
bool totals_peak_is_lower_bound(const struct scene *scene)
{
	const struct damage *damage = &scene->trace->damage;
	bool blind = scene->trace->start.light || !scene->has_faults || damage->unreadable ||
		     damage_lost_of_kind(damage, LOSS_FAULTS) ||
		     damage_lost_of_kind(damage, LOSS_MAPPINGS);

	return scene->has_pages && blind &&
	       (scene->processes->joined > 1 || !scene->activity->high_water_bytes);
}
