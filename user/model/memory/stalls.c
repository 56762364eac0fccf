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
	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
		histogram_clear(&stalls->faults[kind]);
		stalls->recent[kind].measured = stalls->recent[kind].lent = 0;
	}
	for (enum map_call call = 0; call < MAP_CALLS; call++)
		histogram_clear(&stalls->calls[call]);
	clear_worst(&stalls->worst_faults);
	clear_worst(&stalls->worst_calls);
}

uint64_t stalls_time_fault(struct stalls *stalls, enum fault_kind kind, uint64_t measured_ns,
			   uint64_t since_ns)
{
	struct recent_times *recent = &stalls->recent[kind];
	uint64_t latency_ns = measured_ns;

	if (measured_ns) {
		recent->latencies_ns[recent->measured++ % RECENT_TIMES] = measured_ns;
	} else if (recent->measured) {
		recent->lent = recent->lent + 1 < MIN(recent->measured, RECENT_TIMES)
				       ? recent->lent + 1
				       : 0;
		latency_ns = MIN(recent->latencies_ns[recent->lent], MAX(since_ns, 1));
	}
	if (latency_ns)
		histogram_add(&stalls->faults[kind], latency_ns);
	return latency_ns;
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
