/* Joins the finished tree and the branches of open calls into one, under the filters. */
#include "model/calls/profile.h"
#include "model/calls/records.h"

struct branch {
	struct call_path path;
	uint32_t serial; /* from 1; a parent's is lower than its children's */
	struct branch *parent;
	ARRAY(void *) children;
};

/* Where the children of a node go, and the tags that they get from above. */
struct position {
	struct branch *parent;
	uint32_t tags;
};

struct visit {
	const struct call_branches *nodes;
	struct position position;
};

struct builder {
	const struct call_model *calls;
	struct branch trunk;
	struct id_map by_key;
	ARRAY(void *) branches;
	ARRAY(struct visit) visits;
};

static struct branch *branch_for(struct builder *builder, struct branch *parent,
				 const struct call_node *node)
{
	uint64_t key = ((uint64_t)parent->serial << FUNCTION_INDEX_BITS | node->function->index)
			       << 1 |
		       node->preempts;
	struct branch *branch = id_map_get(&builder->by_key, key);

	if (branch)
		return branch;
	branch = NEW(struct branch);
	ARRAY_PUSH(&builder->branches, branch);
	*branch = (struct branch){
		.path = { .function = node->function, .preempts = node->preempts },
		.serial = builder->branches.count,
		.parent = parent,
	};
	id_map_put(&builder->by_key, key, branch);
	return branch;
}

/* Returns the position of the node's children. */
static struct position place(struct builder *builder, struct position at,
			     const struct call_node *node)
{
	const struct call_model *calls = builder->calls;
	uint32_t tags = tags_of_call(calls->tags, node->own_tags, at.tags, node->tags_below);

	at.tags = tags_union(calls->tags, at.tags, node->own_tags);
	if (at.parent == &builder->trunk && !node->function->selected)
		return at;
	at.parent = branch_for(builder, at.parent, node);
	if (tags_satisfy(calls->tags, tags, &calls->options->calls.tags))
		call_sums_add(&at.parent->path.sums, &node->sums);
	return at;
}

static void add_nodes(struct builder *builder, const struct call_branches *nodes,
		      struct position at)
{
	ARRAY_PUSH(&builder->visits, (struct visit){ nodes, at });
	while (builder->visits.count) {
		struct visit visit = builder->visits.items[--builder->visits.count];

		ARRAY_FOR_EACH(node, visit.nodes)
			ARRAY_PUSH(&builder->visits,
				   (struct visit){ &node->children,
						   place(builder, visit.position, node) });
	}
}

static void add_open_calls(struct builder *builder, const struct call_stack *stack, bool final)
{
	const struct position root = { &builder->trunk, 0 };
	struct position at = root;

	ARRAY_FOR_EACH(frame, &stack->frames) {
		const struct call_record *record = record_of(stack, frame);
		const struct call_node node = { .function = frame->function,
						.own_tags = record->own_tags,
						.tags_below = record->tags_below,
						.preempts = frame->preempts,
						.sums.invalid = final && frame->admitted };

		if (!frame->folded)
			at = place(builder, frame->preempts ? root : at, &node);
		add_nodes(builder, &frame->branches, at);
	}
}

/* From the leaves up. A branch in which the filters left nothing is not linked to its parent. */
static void sum_up(struct builder *builder)
{
	for (size_t i = builder->branches.count; i--;) {
		struct branch *branch = builder->branches.items[i];
		struct call_path *path = &branch->path;
		struct call_path *above = &branch->parent->path;

		if (!branch->children.count && !path->sums.count && !path->sums.invalid)
			continue;
		path->cum_ns = saturating_add(path->cum_ns, path->sums.self_ns);
		path->timed |= path->sums.timed > 0;
		above->cum_ns = saturating_add(above->cum_ns, path->cum_ns);
		above->timed |= path->timed;
		ARRAY_PUSH(&branch->parent->children, branch);
	}
}

static int least_time_first(const void *left, const void *right)
{
	const struct call_path *a = &(*(const struct branch *const *)left)->path;
	const struct call_path *b = &(*(const struct branch *const *)right)->path;

	return COMPARE(a->cum_ns, b->cum_ns)
		?: COMPARE(a->sums.count, b->sums.count)
		?: function_compare(b->function, a->function)
		?: COMPARE(b->preempts, a->preempts);
}

static call_paths list_in_order(struct branch *trunk)
{
	call_paths paths = { 0 };
	ARRAY(void *) waiting = { 0 };

	ARRAY_PUSH(&waiting, trunk);
	while (waiting.count) {
		struct branch *branch = waiting.items[--waiting.count];

		if (branch != trunk)
			ARRAY_PUSH(&paths, branch->path);
		ARRAY_SORT(&branch->children, least_time_first);
		ARRAY_FOR_EACH(item, &branch->children) {
			struct branch *child = *item;

			child->path.parent = paths.count;
			child->path.depth = branch == trunk ? 0 : branch->path.depth + 1;
			ARRAY_PUSH(&waiting, child);
		}
		ARRAY_FREE(&branch->children);
	}
	ARRAY_FREE(&waiting);
	return paths;
}

call_paths call_paths_of(const struct call_model *calls, bool final)
{
	struct builder builder = { .calls = calls };
	size_t position = 0;

	add_nodes(&builder, &calls->tree.roots, (struct position){ &builder.trunk, 0 });
	for (const struct call_stack *stack; (stack = id_map_next(&calls->stacks, &position));)
		add_open_calls(&builder, stack, final);
	sum_up(&builder);

	call_paths paths = list_in_order(&builder.trunk);

	id_map_clear(&builder.by_key, free);
	ARRAY_FREE(&builder.branches);
	ARRAY_FREE(&builder.visits);
	return paths;
}
