/* Threads waited in faults for a tenth of the trace: 50 ms for the disk, or else 1 s in all. */
#include "view/common/totals.h"
#include "view/findings/culprit.h"

#define LEAST_MAJOR_NS (50 * NS_PER_MS)
#define LEAST_NS NS_PER_SECOND
#define NOTABLE_PART 10

void fault_stalls_rule(struct inquiry *inquiry)
{
	const struct scene *scene = inquiry->scene;
	const struct histogram *times = scene->activity->stalls.faults;
	uint64_t notable_ns = totals_period_ns(scene) / NOTABLE_PART;
	enum fault_kind kind = times[FAULT_KIND_SWAP].sum > times[FAULT_KIND_FILE_READ].sum
				       ? FAULT_KIND_SWAP
				       : FAULT_KIND_FILE_READ;
	bool for_disk = times[kind].sum >= MAX(LEAST_MAJOR_NS, notable_ns);

	if (!for_disk && totals_fault_ns(scene) < MAX(LEAST_NS, notable_ns))
		return;
	for (enum fault_kind other = 0; !for_disk && other < FAULT_KINDS; other++)
		kind = times[other].sum > times[kind].sum ? other : kind;

	struct culprit culprit =
		culprit_in_tally(scene, &scene->activity->faulted, 1U << kind, FAULTED_COUNT);
	const struct known_stack *stack = stack_find(scene, culprit.stack);

	/* A program's first run reads its own code, and that is nobody's fault. */
	if (stack && stack->origin == ORIGIN_LINKER)
		return;
	finding_add(inquiry,
		    (struct finding){ "fault_stalls", for_disk ? URGENCY_COSTLY : URGENCY_HINT, 0,
				      culprit.stack,
				      tally_total(&scene->activity->faulted, kind, FAULTED_BYTES),
				      "stalls", "fault_latency", NULL },
		    "Threads stalled for about %s in page faults, in a trace of %s. Most of that "
		    "was %s, in %s.",
		    units_duration(totals_fault_ns(scene)).text,
		    units_duration(totals_period_ns(scene)).text,
		    kind == FAULT_KIND_SWAP        ? "waiting for swap"
		    : kind == FAULT_KIND_FILE_READ ? "waiting for mapped files to be read"
						   : "getting new pages",
		    culprit_name(scene, culprit.stack).text);
}
