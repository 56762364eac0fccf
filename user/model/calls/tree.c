#include "model/calls/tree.h"

#include "model/calls/tags.h"

void call_sums_add(struct call_sums *into, const struct call_sums *from)
{
	into->count += from->count;
	into->timed += from->timed;
	into->invalid += from->invalid;
	into->self_ns = saturating_add(into->self_ns, from->self_ns);
}

static uint64_t key_of(const struct call_node *node)
{
	uint64_t tags = (uint64_t)node->own_tags << TAG_SET_BITS | node->tags_below;

	return (tags << FUNCTION_INDEX_BITS | node->function->index) << 1 | node->preempts;
}

static void absorb(struct call_tree *tree, struct call_node *twin, const struct call_node *node)
{
	call_sums_add(&twin->sums, &node->sums);
	if (node->children.count)
		ARRAY_PUSH(&tree->pending, (struct graft){ &twin->children, node->children });
}

/* Always moving the fewer branches keeps the total cost near linear. */
static void apply_graft(struct call_tree *tree, struct graft graft)
{
	size_t position = 0;

	if (graft.from.count > graft.into->count) {
		struct id_map fewer = *graft.into;

		*graft.into = graft.from;
		graft.from = fewer;
	}
	for (struct call_node *node; (node = id_map_next(&graft.from, &position));) {
		struct call_node *twin = id_map_get(graft.into, key_of(node));

		if (!twin) {
			id_map_put(graft.into, key_of(node), node);
			continue;
		}
		absorb(tree, twin, node);
		free(node);
		tree->nodes--;
	}
	id_map_clear(&graft.from, NULL);
}

static void apply_pending(struct call_tree *tree)
{
	while (tree->pending.count)
		apply_graft(tree, tree->pending.items[--tree->pending.count]);
}

void call_tree_add(struct call_tree *tree, struct id_map *siblings, const struct call_node *node)
{
	struct call_node *twin = id_map_get(siblings, key_of(node));

	if (twin) {
		absorb(tree, twin, node);
		apply_pending(tree);
		return;
	}
	twin = xreallocarray(NULL, 1, sizeof(*twin));
	*twin = *node;
	id_map_put(siblings, key_of(node), twin);
	tree->nodes++;
}

void call_tree_merge(struct call_tree *tree, struct id_map *into, struct id_map *from)
{
	apply_graft(tree, (struct graft){ into, *from });
	apply_pending(tree);
	*from = (struct id_map){ 0 };
}

void call_tree_drop(struct call_tree *tree, struct id_map *branches)
{
	ARRAY_PUSH(&tree->pending, (struct graft){ .from = *branches });
	*branches = (struct id_map){ 0 };
	while (tree->pending.count) {
		struct id_map doomed = tree->pending.items[--tree->pending.count].from;
		size_t position = 0;

		for (const struct call_node *node; (node = id_map_next(&doomed, &position));)
			ARRAY_PUSH(&tree->pending, (struct graft){ .from = node->children });
		tree->nodes -= doomed.count;
		id_map_clear(&doomed, free);
	}
}

void call_tree_deinit(struct call_tree *tree)
{
	call_tree_drop(tree, &tree->roots);
	ARRAY_FREE(&tree->pending);
}
