/* The call model as views read it, with the calls that ended under one that is still open. */
#pragma once

#include "model/calls/call_model.h"
#include "model/calls/groups.h"
#include "model/calls/tree.h"

enum call_grouping {
	BY_FUNCTION,
	BY_FUNCTION_AND_CPU,
	BY_FUNCTION_AND_TAGS,
};

struct call_profile {
	struct group_table table;
	ARRAY(const struct call_group *) groups; /* the most cumulative time first */
};

/*
 * It holds every function, selected or not. In a @final one, open calls count as invalid. The
 * caller clears the result, which lasts until the model changes.
 */
struct call_profile call_profile_of(const struct call_model *calls, enum call_grouping grouping,
				    bool final);
void call_profile_clear(struct call_profile *profile);

/* The calls of one function through one chain of callers. */
struct call_path {
	const struct function *function;
	uint32_t parent; /* its position in the list plus one, or 0 for a root */
	uint32_t depth;
	bool preempts;
	bool timed; /* it or something below it has a duration */
	struct call_sums sums;
	uint64_t cum_ns; /* always its self time plus its children's cum_ns */
};

typedef ARRAY(struct call_path) call_paths;

/*
 * The tree in the order of reading: each path is followed by its children, the longest first. Its
 * roots are the outermost selected functions. The caller frees the array.
 */
call_paths call_paths_of(const struct call_model *calls, bool final);
