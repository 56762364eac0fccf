/*
 * One function's live blocks come to 2 MiB or more, and rose in each of the last three quarters of
 * the time in which the heap was called. That time is at least 0.2 s, and a fifth of the watch.
 */
#include "view/findings/keepers.h"

#define LEAST_LIVE (2 * MIB)
#define LEAST_PERIOD_NS (200 * NS_PER_MS)
#define LEAST_PERIOD_PART 5
/* Each quarter must bring at least this part of what is live. */
#define LEAST_STEP_PART 16
#define NEGLIGIBLE_PART 20

static uint64_t score(const struct keeper *keeper)
{
	const struct heap *heap = keeper->heap->heap;
	const struct heap_flow *flow = &keeper->sum.flow;
	uint64_t period_ns = heap->latest_call_ns - heap->first_call_ns;
	uint64_t since_first_ns =
		saturating_subtract(keeper->heap->reckoning.time_ns, heap->first_call_ns);

	if (flow->live_bytes < LEAST_LIVE || keeper_is_scattered(keeper) ||
	    period_ns < MAX(LEAST_PERIOD_NS, since_first_ns / LEAST_PERIOD_PART))
		return 0;
	for (unsigned quarter = 2; quarter <= 4; quarter++)
		if (heap_live_at_quarter(heap, flow, quarter) <
		    heap_live_at_quarter(heap, flow, quarter - 1) +
			    flow->live_bytes / LEAST_STEP_PART)
			return 0;
	return flow->live_bytes;
}

void leak_rule(struct inquiry *inquiry)
{
	struct keeper keeper = keeper_find(inquiry, score);
	const struct heap_flow *flow = &keeper.sum.flow;

	if (!keeper.heap)
		return;
	finding_add(
		inquiry, keeper_finding(&keeper, "leak", URGENCY_DIAGNOSED, flow->live_bytes),
		"Memory from %s %s: %s is live in %s blocks, and it adds %s a second.",
		culprit_name(inquiry->scene, flow->stack).text,
		flow->allocated_bytes - flow->live_bytes <= flow->allocated_bytes / NEGLIGIBLE_PART
			? "grows and is never freed"
			: "grows, and some of it is never freed",
		units_bytes(flow->live_bytes).text, units_count(llround(keeper.sum.blocks)).text,
		units_bytes(llround(heap_trend(keeper.heap->heap, flow))).text);
}
