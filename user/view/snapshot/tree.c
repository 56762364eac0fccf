/* The tree view: where all physical memory went. */
#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "model/parts.h"
#include "model/snapshot/memory_tree.h"
#include "view/snapshot/selection.h"

#define SCREEN_NODES 30
#define DEEPEST_INDENT 16
#define LONGEST_LABEL 64

static const struct column columns[] = {
	{ "id", NULL, COLUMN_TEXT },
	{ "parent", NULL, COLUMN_TEXT },
	{ "name", NULL, COLUMN_TEXT },
	{ "kind", NULL, COLUMN_TEXT },
	{ "pid", NULL, COLUMN_ID },
	{ "depth", NULL, COLUMN_COUNT },
	{ "bytes", "SIZE", COLUMN_BYTES },
	{ "parent_fraction", "OF PARENT", COLUMN_FRACTION },
	{ "total_fraction", "OF TOTAL", COLUMN_FRACTION },
	{ NULL, "NAME", COLUMN_TEXT },
};

const struct table_schema tree_table = { "tree", "Where the memory went", TABLE_COLUMNS(columns),
					 TABLE_ALL_ROWS };

static const char *const kind_names[NODE_KINDS] = {
	[NODE_SYSTEM] = "system",   [NODE_GROUP] = "group", [NODE_PROCESS] = "process",
	[NODE_MAPPING] = "mapping", [NODE_HELD] = "held",   [NODE_UNKNOWN] = "unknown",
};

/* Of a node, for people: whether it is shown, and its children that are not. */
struct pruning {
	bool hidden;
	size_t hidden_children;
	uint64_t hidden_bytes;
};

static struct cell pid_of(const struct tree_node *node, const struct tree_node *parent)
{
	const struct tree_node *process = node->kind == NODE_PROCESS ? node : parent;
	size_t prefix = strlen(PROCESS_ID_PREFIX);

	if (process->kind != NODE_PROCESS || strncmp(process->id, PROCESS_ID_PREFIX, prefix) != 0 ||
	    !isdigit((unsigned char)process->id[prefix]))
		return cell_null();
	return cell_uint(strtoull(process->id + prefix, NULL, 10));
}

static int indent_at(uint64_t depth)
{
	return 2 * (int)MIN(depth, DEEPEST_INDENT);
}

/* A path that is too long loses its start, which says the least. */
static char *label_of(const struct tree_node *node)
{
	int indent = indent_at(node->depth);
	size_t length = strlen(node->name);
	const char *name = node->name + length - MIN(length, (size_t)LONGEST_LABEL - indent);
	struct cell pid = pid_of(node, node);

	while (name > node->name && (*name & 0xc0) == 0x80)
		name++;
	if (pid.kind != CELL_NULL)
		return xasprintf("%*s%s (%s)", indent, "", node->name,
				 node->id + strlen(PROCESS_ID_PREFIX));
	return xasprintf("%*s%s%s%s", indent, "", name > node->name ? "…" : "", name,
			 node->kind == NODE_HELD ? ", held" : "");
}

static void add_node(struct table *table, const struct tree *tree, const struct tree_node *node)
{
	const struct tree_node *root = tree->nodes.items;
	const struct tree_node *parent = &root[node->parent];
	AUTO_FREE char *label = label_of(node);

	TABLE_ROW(table, cell_text(node->id), cell_if(node != root, cell_text(parent->id)),
		  cell_text(node->name), cell_text(kind_names[node->kind]), pid_of(node, parent),
		  cell_uint(node->depth), cell_uint(node->bytes),
		  cell_if(node != root, cell_ratio(node->bytes, parent->bytes)),
		  cell_ratio(node->bytes, root->bytes), cell_text(label));
}

static void add_hidden_children(struct table *table, const struct tree *tree,
				const struct tree_node *parent, const struct pruning *pruning)
{
	AUTO_FREE char *label = xasprintf("%*s… %zu more (--top)", indent_at(parent->depth + 1), "",
					  pruning->hidden_children);

	TABLE_ROW(table, cell_null(), cell_null(), cell_null(), cell_null(), cell_null(),
		  cell_null(), cell_uint(pruning->hidden_bytes),
		  cell_ratio(pruning->hidden_bytes, parent->bytes),
		  cell_ratio(pruning->hidden_bytes, tree->nodes.items->bytes), cell_text(label));
}

/* A parent comes before its children, so it is never hidden while they are shown. */
static int by_size(const void *left, const void *right)
{
	const struct tree_node *a = *(const void *const *)left, *b = *(const void *const *)right;

	return COMPARE(b->bytes, a->bytes) ?: COMPARE(a, b);
}

/* Keeps the outline of the system, and the largest @shown of the other nodes. */
static void prune(const struct tree *tree, struct pruning *prunings, size_t shown)
{
	const struct tree_node *nodes = tree->nodes.items;
	ARRAY(const void *) candidates = { 0 };

	ARRAY_FOR_EACH(node, &tree->nodes)
		if (node->depth > 1 && (node->kind != NODE_SYSTEM || node->depth > 2))
			ARRAY_PUSH(&candidates, node);
	ARRAY_SORT(&candidates, by_size);
	for (size_t i = shown; i < candidates.count; i++) {
		const struct tree_node *node = candidates.items[i];

		prunings[node - nodes].hidden = true;
		prunings[node->parent].hidden_children++;
		prunings[node->parent].hidden_bytes += node->bytes;
	}
	ARRAY_FREE(&candidates);
}

/* Children come largest first, so one row for the hidden ones follows the last that is shown. */
static void add_nodes(struct table *table, const struct tree *tree, struct pruning *prunings)
{
	for (size_t i = 0; i < tree->nodes.count; i++) {
		const struct tree_node *node = &tree->nodes.items[i];
		struct pruning *above = &prunings[node->parent];

		if (!prunings[i].hidden) {
			add_node(table, tree, node);
		} else if (!above->hidden && above->hidden_children) {
			/* Under a node with none shown, the row would only repeat it. */
			if (node->parent != i - 1)
				add_hidden_children(table, tree, &tree->nodes.items[node->parent],
						    above);
			above->hidden_children = 0;
		}
	}
}

static void add_notes(struct table *table, const struct snapshot *snapshot)
{
	size_t unread = 0;

	snapshot_note_state(snapshot, table);
	ARRAY_FOR_EACH(process, &snapshot->processes)
		unread += *(*process)->problem != '\0';
	if (snapshot->about.scope == SNAPSHOT_CHOSEN && snapshot->taken)
		table_add_note(table, "The processes outside the snapshot are part of unknown.");
	if (unread)
		table_add_note(table, "%zu process%s left out; the sharing view says why.", unread,
			       unread == 1 ? " was" : "es were");
}

static void render_tree(const struct view_context *context, struct report *report)
{
	const struct snapshot *snapshot = model_snapshot(context->model);
	struct table *table = report_add_table(report, &tree_table);
	struct tree tree = memory_tree_of(snapshot);
	AUTO_FREE struct pruning *prunings = xcalloc(tree.nodes.count, sizeof(*prunings));

	add_notes(table, snapshot);
	if (context->drill_down.brief)
		prune(&tree, prunings, context->drill_down.top ?: SCREEN_NODES);
	add_nodes(table, &tree, prunings);
	tree_clear(&tree);
}

const struct view tree_view = {
	.name = "tree",
	.summary = "where all physical memory went, by a snapshot",
	.render = render_tree,
};
