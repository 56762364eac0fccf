#include "model/calls/tree.h"

#include "model/calls/tags.h"

#define MOST_SCANNED 16
#define FIRST_CAPACITY 4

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

/* The position of the sibling that stands for the same calls as @node, or their count. */
static uint32_t find_twin(const struct call_branches *siblings, const struct call_node *node)
{
	uint32_t position = 0;

	if (siblings->index)
		return ((uintptr_t)id_map_get(siblings->index, key_of(node))
				?: siblings->count + 1) -
		       1;
	for (; position < siblings->count; position++) {
		const struct call_node *other = &siblings->items[position];

		if (other->function == node->function && other->own_tags == node->own_tags &&
		    other->tags_below == node->tags_below && other->preempts == node->preempts)
			break;
	}
	return position;
}

static void append(struct call_branches *siblings, const struct call_node *node)
{
	if (siblings->count == siblings->capacity) {
		siblings->capacity = MAX(2 * siblings->capacity, FIRST_CAPACITY);
		siblings->items = xreallocarray(siblings->items, siblings->capacity, sizeof(*node));
	}
	siblings->items[siblings->count++] = *node;
	if (siblings->count <= MOST_SCANNED)
		return;
	if (!siblings->index)
		siblings->index = NEW(struct id_map);
	for (uintptr_t i = siblings->index->count; i < siblings->count; i++)
		id_map_put(siblings->index, key_of(&siblings->items[i]), (void *)(i + 1));
}

static void free_branches(const struct call_branches *branches)
{
	if (branches->index)
		id_map_clear(branches->index, NULL);
	free(branches->index);
	free(branches->items);
}

/* Where there is a twin, the node's children are left pending. */
static void add_node(struct call_tree *tree, struct call_branches *siblings,
		     const struct call_node *node)
{
	uint32_t position = find_twin(siblings, node);

	if (position == siblings->count) {
		append(siblings, node);
		return;
	}
	call_sums_add(&siblings->items[position].sums, &node->sums);
	tree->nodes--;
	if (!node->children.count)
		return;
	__builtin_prefetch(siblings->items[position].children.items);
	ARRAY_PUSH(&tree->pending, (struct graft){ siblings, position, node->children });
}

/* Always moving the fewer branches keeps the total cost near linear. */
static void add_branches(struct call_tree *tree, struct call_branches *into,
			 struct call_branches from)
{
	if (from.count > into->count) {
		struct call_branches fewer = *into;

		*into = from;
		from = fewer;
	}
	ARRAY_FOR_EACH(node, &from)
		add_node(tree, into, node);
	free_branches(&from);
}

/* Level by level, which gives each prefetch time to arrive. */
static void apply_pending(struct call_tree *tree)
{
	for (size_t i = 0; i < tree->pending.count; i++) {
		struct graft graft = tree->pending.items[i];

		add_branches(tree, &graft.siblings->items[graft.position].children, graft.from);
	}
	tree->pending.count = 0;
}

void call_tree_add(struct call_tree *tree, struct call_branches *siblings,
		   const struct call_node *node)
{
	tree->nodes++;
	add_node(tree, siblings, node);
	apply_pending(tree);
}

void call_tree_merge(struct call_tree *tree, struct call_branches *into, struct call_branches *from)
{
	add_branches(tree, into, *from);
	apply_pending(tree);
	*from = (struct call_branches){ 0 };
}

void call_tree_drop(struct call_tree *tree, struct call_branches *branches)
{
	ARRAY_PUSH(&tree->pending, (struct graft){ .from = *branches });
	*branches = (struct call_branches){ 0 };
	while (tree->pending.count) {
		struct call_branches doomed = tree->pending.items[--tree->pending.count].from;

		ARRAY_FOR_EACH(node, &doomed)
			ARRAY_PUSH(&tree->pending, (struct graft){ .from = node->children });
		tree->nodes -= doomed.count;
		free_branches(&doomed);
	}
}

void call_tree_deinit(struct call_tree *tree)
{
	call_tree_drop(tree, &tree->roots);
	ARRAY_FREE(&tree->pending);
}
