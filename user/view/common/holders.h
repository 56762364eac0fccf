/* Who held the memory at the peak: the holdings, merged over processes. */
#pragma once

#include "view/common/scene.h"

/* A stack or, for memory that has none, a name. */
struct peak_holder {
	uint32_t stack, agent;
	const char *name; /* of the mappings that hold most of it */
	uint32_t pid;     /* of the process that does */
	uint64_t processes;
	bool estimated, is_file;
	uint64_t resident_bytes, mapped_bytes;
	uint64_t real_bytes;   /* an estimate, with shared pages counted once */
	uint64_t grown_bytes;  /* since counting started */
	uint64_t recent_bytes; /* since the older mark of the holdings */
	uint64_t most_in_one;  /* process */
	uint64_t in_latest;
	uint32_t latest_pid;
};

typedef ARRAY(struct peak_holder) peak_holders;

/*
 * Most real bytes first. They add up to the peak: what only the kernel's mark has seen is a row of
 * AGENT_UNSEEN. The caller frees the array.
 */
peak_holders holders_at_peak(const struct scene *scene);
