/* The statistics of calls, by function, CPU and tags. */
#pragma once

#include "base/distribution.h"
#include "model/calls/functions.h"
#include "model/calls/tags.h"

enum call_outcome {
	CALL_OPEN,
	CALL_TIMED,
	CALL_ESTIMATED, /* a fault outside the timed sample, which was given the sample's mean */
	CALL_UNTIMED,
	CALL_INVALID,
	CALL_UNCOUNTED, /* folded into a recursion, or turned away by the filter */
};

#define NO_CALLER UINT32_MAX

/* One call, which waits to be counted until its callers can bring it no more tags. */
struct call_record {
	struct function *function;
	enum call_outcome outcome;
	uint32_t cpu;
	uint32_t caller; /* an earlier record of its stack; NO_CALLER for a root of any kind */
	uint32_t own_tags, tags_below;
	uint32_t folded;
	uint64_t self_ns, cum_ns;
	bool resumed; /* it had been counted as invalid */
};

struct call_group {
	const struct function *function;
	uint32_t cpu;
	const struct tag_set *tags;
	uint64_t count, invalid;
	uint64_t folded; /* calls of its recursions, which count does not include */
	uint64_t estimated, estimated_ns; /* outside the distributions */
	struct distribution self, cum;
};

/* A zeroed table is empty. */
struct group_table {
	struct id_map by_key;
};

/* Leaves the table empty and usable. */
void group_table_clear(struct group_table *table);
struct call_group *group_table_row(struct group_table *table, const struct function *function,
				   uint32_t cpu, const struct tag_set *tags);

/* An open call counts as invalid. */
void call_group_add(struct call_group *group, const struct call_record *record);
void call_group_merge(struct call_group *into, const struct call_group *from);

/* With the estimates. */
uint64_t call_group_self_ns(const struct call_group *group);
uint64_t call_group_cum_ns(const struct call_group *group);
