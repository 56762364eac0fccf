#include "model/memory/stalls.h"

static void keep_first(struct worst_stalls *worst, size_t count)
{
	for (; worst->stalls.count > count; worst->stalls.count--) {
		free((void *)worst->stalls.items[worst->stalls.count - 1].comm);
		free((void *)worst->stalls.items[worst->stalls.count - 1].name);
	}
}

static void clear_worst(struct worst_stalls *worst)
{
	keep_first(worst, 0);
	ARRAY_FREE(&worst->stalls);
	worst->threshold_ns = 0;
}

void stalls_clear(struct stalls *stalls)
{
	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
		histogram_clear(&stalls->faults[kind]);
	for (enum map_call call = 0; call < MAP_CALLS; call++)
		histogram_clear(&stalls->calls[call]);
	clear_worst(&stalls->worst_faults);
	clear_worst(&stalls->worst_calls);
}

int stall_longest_first(const void *left, const void *right)
{
	const struct stall *a = left;
	const struct stall *b = right;

	return a->latency_ns != b->latency_ns ? COMPARE(b->latency_ns, a->latency_ns)
					      : COMPARE(a->number, b->number);
}

void worst_stalls_add(struct worst_stalls *worst, const struct stall *stall)
{
	struct stall copy = *stall;

	copy.comm = xstrdup(stall->comm);
	copy.name = xstrdup(stall->name);
	ARRAY_PUSH(&worst->stalls, copy);
	if (worst->stalls.count < 2 * worst->limit)
		return;
	ARRAY_SORT(&worst->stalls, stall_longest_first);
	keep_first(worst, worst->limit);
	worst->threshold_ns = worst->stalls.items[worst->limit - 1].latency_ns;
}
