/*
 * What a read-back changes. It repeats unchanged neighbours, and the kernel merges and splits as it
 * likes, so the operations come from comparing old VMAs with new in the light of the call.
 */
#pragma once

#include "model/process/process.h"

enum operation {
	OPERATION_ALLOC,
	OPERATION_FREE,
	OPERATION_RESIZE,
	OPERATION_RELOCATION,
	OPERATION_ACCESS_CHANGE,
	OPERATION_FLAG_CHANGE,
	OPERATIONS,
};

struct map_difference {
	uint32_t operations[OPERATIONS];
	uint32_t splits; /* new edges inside old VMAs */
};

const char *operation_name(enum operation operation);

/* Before @event, which is normalized, is applied. @call is the one that caused it, or NULL. */
struct map_difference map_compare(const struct space *space, const struct vmas_event *event,
				  const struct latest_call *call);

/* Whether the call could have changed anything in [@start, @end). */
bool call_reaches(const struct map_call_event *call, uint64_t start, uint64_t end);
