/* The functions that have live blocks in a heap, each with all of its stacks summed. */
#pragma once

#include "view/findings/culprit.h"

struct keeper {
	const struct reckoned_heap *heap;
	struct heap_row sum; /* its stack is that of the largest part */
	uint64_t largest;
};

/* Higher is worse; 0 is no case at all. */
typedef uint64_t keeper_score(const struct keeper *keeper);

/* The one with the highest score. Its heap is NULL if there is none. */
struct keeper keeper_find(const struct inquiry *inquiry, keeper_score *score);
/* Whether its blocks keep many times their own size. */
bool keeper_is_scattered(const struct keeper *keeper);
/* Begins a finding about it. */
struct finding keeper_finding(const struct keeper *keeper, const char *kind, enum urgency urgency,
			      uint64_t bytes);
