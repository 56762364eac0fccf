/* The inside of the call model, shared by the files that apply events to it and that read it. */
#pragma once

#include "model/calls/groups.h"
#include "model/calls/tree.h"
#include "model/process/process_table.h"

/* An open call. */
struct call_frame {
	struct function *function;
	uint64_t stack_pointer, return_address;
	uint64_t entry_ns;
	uint64_t busy_until_ns;   /* when its latest child ended */
	uint64_t children_ns;     /* the durations of all its children, as measured */
	uint64_t children_cum_ns; /* of those that did not preempt it, scaled */
	uint64_t pruned_ns;       /* of those that have no node */
	uint32_t record;
	uint32_t capacity;
	uint32_t folded_into; /* the depth of a call nearer to the start of its recursion */
	bool folded, preempts, tail_call;
	bool admitted; /* by the filter */
	struct call_branches branches;
};

/* A child of the innermost open call that ran in the kernel. */
struct kernel_span {
	uint64_t end_ns, duration_ns;
};

/* The open calls of a thread, a goroutine or a task of an imported trace. */
struct call_stack {
	uint64_t key;
	uint32_t pid, tid; /* of its latest event */
	uint64_t skipped;  /* open calls past CALL_MAX_DEPTH */
	ARRAY(struct call_frame) frames;
	ARRAY(struct call_record) records; /* in the order of entry */
	ARRAY(struct kernel_span) spans;
};

struct fault_timing {
	uint64_t count, sum_ns;
};

/* What the figures leave out or rest on, since counting started. */
struct call_caveats {
	uint64_t stray_exits; /* of calls that began before the trace */
	uint64_t too_deep;    /* calls past CALL_MAX_DEPTH */
	uint64_t pruned;      /* calls that the tree had no room for */
	bool tags_dropped;
	bool scaled; /* by the capacity of a CPU */
};

struct call_model {
	const struct model_options *options;
	const struct process_table *processes;
	bool filters_tasks;
	size_t records_held; /* how many finished calls of a stack wait for tags */
	struct function_table functions;
	struct tag_table *tags; /* reading the model may add sets, which changes no meaning */
	struct id_map capacities, given_capacities; /* uint32_t by CPU: the trace's, the user's */
	struct id_map thread_names; /* by tid, for an imported trace, which has no processes */

	struct id_map stacks;           /* only those with an open call */
	struct id_map stacks_by_thread; /* the one that each thread ran last */
	struct call_stack *spare;

	struct function *fault_functions[2], *map_functions[MAP_CALLS], *io_functions[IO_CALLS];
	struct fault_timing fault_timings[2]; /* minor, major */

	struct call_tree tree;
	struct group_table groups;
	struct call_caveats caveats;
};

bool call_model_admits(const struct call_model *calls, const struct event *event);
uint32_t call_model_capacity(const struct call_model *calls, uint32_t cpu);
uint64_t call_model_scale(struct call_model *calls, uint64_t time_ns, uint32_t capacity);
