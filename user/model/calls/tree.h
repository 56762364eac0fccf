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

struct call_node {
	const struct function *function;
	uint32_t own_tags, tags_below;
	bool preempts;
	struct call_sums sums;
	struct id_map children;
};

/* Branches on their way into others. */
struct graft {
	struct id_map *into;
	struct id_map from;
};

/* A zeroed tree is empty. */
struct call_tree {
	struct id_map roots;
	size_t nodes; /* with those that open calls keep */
	ARRAY(struct graft) pending;
};

void call_tree_deinit(struct call_tree *tree);

/* Adds a copy of @node to @siblings, and takes its children. */
void call_tree_add(struct call_tree *tree, struct id_map *siblings, const struct call_node *node);
/* Both leave the last map empty. */
void call_tree_merge(struct call_tree *tree, struct id_map *into, struct id_map *from);
void call_tree_drop(struct call_tree *tree, struct id_map *branches);

void call_sums_add(struct call_sums *into, const struct call_sums *from);
