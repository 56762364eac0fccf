#include "view/findings/keepers.h"

#define SCATTERED_TIMES 4

static void add_row(struct keeper *keeper, const struct heap_row *row)
{
	struct heap_row *sum = &keeper->sum;
	uint64_t size = MAX(row->flow.live_bytes, row->pinned_bytes);

	if (size >= keeper->largest) {
		keeper->largest = size;
		sum->flow.stack = row->flow.stack;
	}
	sum->flow.live_bytes += row->flow.live_bytes;
	sum->flow.allocated_bytes += row->flow.allocated_bytes;
	for (size_t i = 0; i < HEAP_TREND_SLOTS; i++)
		sum->flow.trend[i] += row->flow.trend[i];
	sum->blocks += row->blocks;
	sum->variance += row->variance;
	sum->pinned_bytes += row->pinned_bytes;
}

struct keeper keeper_find(const struct inquiry *inquiry, keeper_score *score)
{
	struct keeper worst = { 0 };

	ARRAY_FOR_EACH(heap, &inquiry->heaps) {
		struct id_map keepers = { 0 };

		ARRAY_FOR_EACH(row, &heap->reckoning.rows) {
			uint64_t key = culprit_key(inquiry->scene, row->flow.stack);
			struct keeper *keeper = id_map_get(&keepers, key);

			if (!keeper)
				id_map_put(&keepers, key, keeper = NEW(struct keeper));
			keeper->heap = heap;
			add_row(keeper, row);
		}
		ID_MAP_FOR_EACH(const struct keeper, keeper, &keepers)
			if (score(keeper) > (worst.heap ? score(&worst) : 0))
				worst = *keeper;
		id_map_clear(&keepers, free);
	}
	return worst;
}

bool keeper_is_scattered(const struct keeper *keeper)
{
	return keeper->sum.pinned_bytes / SCATTERED_TIMES >= keeper->sum.flow.live_bytes;
}

struct finding keeper_finding(const struct keeper *keeper, const char *kind, enum urgency urgency,
			      uint64_t bytes)
{
	return (struct finding){
		kind,  urgency,       keeper->heap->process->pid, keeper->sum.flow.stack,
		bytes, .view = "heap"
	};
}
