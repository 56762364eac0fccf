/* Who has the most live in a heap, if that is 2 MiB or more and no other rule has named it. */
#include "view/findings/keepers.h"

#define LEAST_LIVE (2 * MIB)

static uint64_t score(const struct keeper *keeper)
{
	return keeper->sum.flow.live_bytes >= LEAST_LIVE ? keeper->sum.flow.live_bytes : 0;
}

void live_blocks_rule(struct inquiry *inquiry)
{
	struct keeper keeper = keeper_find(inquiry, score);
	const struct heap_flow *flow = &keeper.sum.flow;

	ARRAY_FOR_EACH(earlier, &inquiry->findings)
		if (earlier->stack == flow->stack && strcmp(earlier->view, "heap") == 0)
			return;
	if (keeper.heap)
		finding_add(
			inquiry,
			keeper_finding(&keeper, "live_blocks", URGENCY_ANSWER, flow->live_bytes),
			"%s has the most in the heap: %s in %s live block%s, of the %s that it "
			"allocated.",
			culprit_name(inquiry->scene, flow->stack).text,
			units_bytes(flow->live_bytes).text,
			units_count(llround(keeper.sum.blocks)).text,
			plural(llround(keeper.sum.blocks)),
			units_bytes(flow->allocated_bytes).text);
}
