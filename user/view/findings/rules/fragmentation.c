/* One function's blocks keep four times their size, and 4 MiB more than it, from being returned. */
#include "view/findings/keepers.h"

#define LEAST_SURPLUS (4 * MIB)

static uint64_t score(const struct keeper *keeper)
{
	uint64_t surplus =
		saturating_subtract(keeper->sum.pinned_bytes, keeper->sum.flow.live_bytes);

	return keeper_is_scattered(keeper) && surplus >= LEAST_SURPLUS ? surplus : 0;
}

void fragmentation_rule(struct inquiry *inquiry)
{
	struct keeper keeper = keeper_find(inquiry, score);

	if (!keeper.heap)
		return;
	finding_add(inquiry,
		    keeper_finding(&keeper, "fragmentation", URGENCY_DIAGNOSED,
				   keeper.sum.pinned_bytes),
		    "The heap is fragmented: %s is held by %s of blocks from %s. No trim can "
		    "return a page that has a live block in it.",
		    units_bytes(keeper.sum.pinned_bytes).text,
		    units_bytes(keeper.sum.flow.live_bytes).text,
		    culprit_name(inquiry->scene, keeper.sum.flow.stack).text);
}
