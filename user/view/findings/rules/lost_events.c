/* Any event was lost. */
#include "view/findings/culprit.h"

void lost_events_rule(struct inquiry *inquiry)
{
	const struct trace_info *trace = inquiry->scene->trace;
	uint64_t lost = damage_lost(&trace->damage);
	const char *remedy = trace->damage.unreadable ? "the log is damaged"
			     : damage_lost_by(&trace->damage, LOSS_RING_FULL)
				     ? "a larger --buffer, or --light, would help"
				     : "the kernel was too busy to run a probe";

	if (lost)
		finding_add(inquiry,
			    (struct finding){ "lost_events", URGENCY_COSTLY, .view = "health" },
			    "%s event%s lost (%s of all), so stacks and causes may be missing from "
			    "this report; %s.",
			    units_count(lost).text, lost == 1 ? " was" : "s were",
			    share_text(lost, lost + trace->events).text, remedy);
}
