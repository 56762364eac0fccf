/* 16 MiB or more, and half of what is resident, was not touched in the last period. */
#include <inttypes.h>

#include "view/common/cold.h"
#include "view/findings/culprit.h"

#define LEAST_COLD (16 * MIB)

static void add_finding(struct inquiry *inquiry, const struct cold_memory *cold)
{
	const struct cold_owner *most = cold->owners.items;
	struct finding *finding = finding_add(
		inquiry,
		(struct finding){ "cold", URGENCY_ANSWER, most->process->pid, most->owner->stack,
				  cold->resident_bytes - cold->touched_bytes, .view = "heat" },
		"Only %s of the %s resident was touched in the last %s. %s ",
		units_bytes(cold->touched_bytes).text, units_bytes(cold->resident_bytes).text,
		units_duration(cold->period_ns).text, units_bytes(most->owner->cold_bytes).text);

	if (most->owner->stack)
		finding_append(finding, "from %s",
			       culprit_name(inquiry->scene, most->owner->stack).text);
	else
		finding_append(finding, "of %s at %#" PRIx64,
			       *most->mapping->name ? most->mapping->name : "the anonymous memory",
			       most->mapping->start);
	finding_append(finding, " has been idle for about %s.", units_duration(most->idle_ns).text);
}

void cold_rule(struct inquiry *inquiry)
{
	struct cold_memory cold = cold_memory_gather(inquiry->scene);

	if (cold.owners.count &&
	    cold.resident_bytes - cold.touched_bytes >= MAX(LEAST_COLD, cold.touched_bytes))
		add_finding(inquiry, &cold);
	ARRAY_FREE(&cold.owners);
}
