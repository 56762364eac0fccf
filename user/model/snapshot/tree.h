/* A tree of sizes. Nothing here recurses, since a file may bring one of any depth. */
#pragma once

#include "base/array.h"
#include "event/snapshot.h"

/* The index of the first node, which is its own parent. */
#define TREE_ROOT 0

struct tree_node {
	size_t parent; /* a lower index */
	enum node_kind kind;
	uint64_t bytes;
	char *id, *name;
	uint64_t depth; /* only in an arranged tree */
};

/* A zeroed one is empty. */
struct tree {
	ARRAY(struct tree_node) nodes;
};

void tree_clear(struct tree *tree);

/* Copies the texts, and returns the index. An object, whose @id is "", is a leaf of its parent. */
size_t tree_add(struct tree *tree, size_t parent, enum node_kind kind, const char *id,
		const char *name, uint64_t bytes);

/* Grows each node to the sum of its children. */
void tree_add_up(struct tree *tree);

/*
 * A copy to show: added up, with the objects of one name and parent merged as "name[n]" and given
 * ids, without nodes of size 0, and with each node followed by its children, largest first.
 */
struct tree tree_arranged(const struct tree *tree);
