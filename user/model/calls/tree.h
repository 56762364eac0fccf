/*
 * Finished calls, summed by the path that led to them. The tree grows from the leaves: an open call
 * keeps its own branches and hands them to its caller when it ends, because only then is it known
 * whether it was a step of a recursion, which leaves no node.
 */
#pragma once

#include "model/calls/functions.h"

/* Past this, calls are no longer told apart from their callers in the tree. */
#define CALL_TREE_MAX_NODES (1U << 20)

struct call_sums {
	uint64_t count;   /* of calls that returned */
	uint64_t timed;   /* those of them whose duration is known */
	uint64_t invalid; /* calls that did not return as they should */
	uint64_t self_ns;
};

/* Siblings lie side by side, so that a step down the tree costs one cache miss. Zeroed, none. */
struct call_branches {
	struct call_node *items;
	uint32_t count, capacity;
	struct id_map *index; /* their positions plus one, once there are too many to scan */
};

struct call_node {
	const struct function *function;
	uint32_t own_tags, tags_below : 31;
	bool preempts : 1;
	struct call_sums sums;
	struct call_branches children;
};

/* Branches on their way into the children of a node, which may still move within its siblings. */
struct graft {
	struct call_branches *siblings;
	uint32_t position;
	struct call_branches from;
};

/* A zeroed tree is empty. */
struct call_tree {
	struct call_branches roots;
	size_t nodes; /* with those that open calls keep */
	ARRAY(struct graft) pending;
};

void call_tree_deinit(struct call_tree *tree);

/* Adds a copy of @node to @siblings, and takes its children. */
void call_tree_add(struct call_tree *tree, struct call_branches *siblings,
		   const struct call_node *node);
/* Both leave their last argument empty. */
void call_tree_merge(struct call_tree *tree, struct call_branches *into,
		     struct call_branches *from);
void call_tree_drop(struct call_tree *tree, struct call_branches *branches);

void call_sums_add(struct call_sums *into, const struct call_sums *from);
