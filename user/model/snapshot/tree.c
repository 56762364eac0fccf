#include "model/snapshot/tree.h"

#include <string.h>

#include "base/cleanup.h"

/* Only a forged file nests objects, whose ids would otherwise grow with their depth. */
#define LONGEST_ID_PREFIX 1024

/* A node of the tree that is being arranged. */
struct entry {
	const struct tree_node *node;
	size_t index;
	uint64_t bytes;
	size_t objects; /* that were merged into it, with itself */
};

void tree_clear(struct tree *tree)
{
	ARRAY_FOR_EACH(node, &tree->nodes) {
		free(node->id);
		free(node->name);
	}
	ARRAY_FREE(&tree->nodes);
}

size_t tree_add(struct tree *tree, size_t parent, enum node_kind kind, const char *id,
		const char *name, uint64_t bytes)
{
	ARRAY_PUSH(&tree->nodes, (struct tree_node){ .parent = parent,
						     .kind = kind,
						     .bytes = MIN(bytes, SNAPSHOT_MAX_BYTES),
						     .id = xstrdup(id),
						     .name = xstrdup(name) });
	return tree->nodes.count - 1;
}

static uint64_t add_sizes(uint64_t a, uint64_t b)
{
	return MIN(a + b, SNAPSHOT_MAX_BYTES);
}

/* The size of each node with its children, to be freed. */
static uint64_t *totals_of(const struct tree *tree)
{
	uint64_t *totals = xcalloc(tree->nodes.count, sizeof(*totals));

	for (size_t i = tree->nodes.count; i--;) {
		const struct tree_node *node = &tree->nodes.items[i];

		totals[i] = MAX(totals[i], node->bytes);
		if (i != TREE_ROOT)
			totals[node->parent] = add_sizes(totals[node->parent], totals[i]);
	}
	return totals;
}

void tree_add_up(struct tree *tree)
{
	AUTO_FREE uint64_t *totals = totals_of(tree);

	for (size_t i = 0; i < tree->nodes.count; i++)
		tree->nodes.items[i].bytes = totals[i];
}

static int compare_identities(const struct entry *a, const struct entry *b)
{
	return COMPARE(a->node->parent, b->node->parent)
		?: strcmp(a->node->id, b->node->id)
		?: strcmp(a->node->name, b->node->name);
}

static int by_identity(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return compare_identities(a, b) ?: COMPARE(a->index, b->index);
}

static int by_parent_and_size(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->node->parent, b->node->parent)
		?: COMPARE(b->bytes, a->bytes)
		?: by_identity(a, b);
}

/* Leaves a merged entry, and makes the others' size 0. */
static void merge_objects(struct entry *entries, size_t count)
{
	struct entry *first = entries;

	qsort(entries, count, sizeof(*entries), by_identity);
	for (struct entry *entry = entries + 1; entry < entries + count; entry++) {
		if (*entry->node->id || compare_identities(first, entry)) {
			first = entry;
			continue;
		}
		first->bytes = add_sizes(first->bytes, entry->bytes);
		first->objects++;
		entry->bytes = 0;
	}
}

static size_t copy_entry(struct tree *arranged, size_t parent, const struct entry *entry)
{
	const struct tree_node *node = entry->node;
	const struct tree_node *above = &arranged->nodes.items[parent];
	struct tree_node copy = {
		.parent = parent,
		.kind = node->kind,
		.bytes = entry->bytes,
		.id = *node->id ? xstrdup(node->id)
				: xasprintf("%.*s/%s", LONGEST_ID_PREFIX, above->id, node->name),
		.name = entry->objects > 1 ? xasprintf("%s[%zu]", node->name, entry->objects)
					   : xstrdup(node->name),
		.depth = above->depth + 1,
	};

	ARRAY_PUSH(&arranged->nodes, copy);
	return arranged->nodes.count - 1;
}

/* @entries are sorted by parent. The walk climbs back along the parents of the copy. */
static void copy_depth_first(struct tree *arranged, const struct entry *entries, size_t count)
{
	AUTO_FREE size_t *next_child = xcalloc(count + 1, sizeof(size_t)); /* in @entries */
	AUTO_FREE size_t *originals = xcalloc(count + 1, sizeof(size_t));  /* of the copies */

	for (size_t i = count; i--;)
		next_child[entries[i].node->parent] = i;
	for (size_t copy = TREE_ROOT;;) {
		size_t *next = &next_child[originals[copy]];
		const struct entry *child = &entries[*next];

		if (*next < count && child->node->parent == originals[copy] && child->bytes) {
			++*next;
			copy = copy_entry(arranged, copy, child);
			originals[copy] = child->index;
		} else if (copy != TREE_ROOT) {
			copy = arranged->nodes.items[copy].parent;
		} else {
			return;
		}
	}
}

struct tree tree_arranged(const struct tree *tree)
{
	struct tree arranged = { 0 };

	if (!tree->nodes.count)
		return arranged;

	const struct tree_node *root = &tree->nodes.items[TREE_ROOT];
	size_t count = tree->nodes.count - 1;
	AUTO_FREE uint64_t *totals = totals_of(tree);
	AUTO_FREE struct entry *entries = xcalloc(count + 1, sizeof(*entries));

	if (!totals[TREE_ROOT])
		return arranged;
	for (size_t i = 1; i <= count; i++)
		entries[i - 1] = (struct entry){ &tree->nodes.items[i], i, totals[i], 1 };
	merge_objects(entries, count);
	qsort(entries, count, sizeof(*entries), by_parent_and_size);
	tree_add(&arranged, TREE_ROOT, root->kind, root->id, root->name, totals[TREE_ROOT]);
	copy_depth_first(&arranged, entries, count);
	return arranged;
}
