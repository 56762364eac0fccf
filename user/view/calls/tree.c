/* The call tree: whole for programs, and an outline of its heaviest paths for people. */
#include "base/cleanup.h"
#include "view/calls/tables.h"

#define OUTLINE_ROWS 20
#define DEEPEST_INDENT 12

static const struct column tree_columns[] = {
	{ "id", NULL, COLUMN_ID },
	{ "parent", NULL, COLUMN_ID },
	{ "name", NULL, COLUMN_TEXT },
	{ "count", NULL, COLUMN_COUNT },
	{ "self_ns", NULL, COLUMN_DURATION },
	{ "cum_ns", NULL, COLUMN_DURATION },
	{ "depth", NULL, COLUMN_COUNT },
	{ "invalid", NULL, COLUMN_COUNT },
	{ "preempts", NULL, COLUMN_BOOL },
	{ "module", NULL, COLUMN_TEXT },
	{ "kind", NULL, COLUMN_TEXT },
};

static const struct column outline_columns[] = {
	{ NULL, "CUM", COLUMN_DURATION },  { NULL, "SHARE", COLUMN_FRACTION },
	{ NULL, "SELF", COLUMN_DURATION }, { NULL, "CALLS", COLUMN_COUNT },
	{ NULL, "FUNCTION", COLUMN_TEXT },
};

const struct table_schema call_tree_table = { "call_tree", NULL, TABLE_COLUMNS(tree_columns),
					      TABLE_NOT_IN_TEXT };
static const struct table_schema outline_schema = { "call_outline", "Call tree",
						    TABLE_COLUMNS(outline_columns),
						    TABLE_ALL_ROWS };

/* A call without a duration adds nothing of its own to the time of its children. */
static struct cell self_cell(const struct call_path *path)
{
	return cell_if(path->timed, cell_uint(path->sums.self_ns));
}

static struct cell cum_cell(const struct call_path *path)
{
	return cell_if(path->timed, cell_uint(path->cum_ns));
}

/* A parent comes before its children in this order too, so any start of it is a tree. */
static int heaviest_first(const void *left, const void *right)
{
	const struct call_path *a = *(const void *const *)left;
	const struct call_path *b = *(const void *const *)right;

	return COMPARE(b->cum_ns, a->cum_ns) ?: COMPARE(a, b);
}

static int reading_order(const void *left, const void *right)
{
	return COMPARE(*(const struct call_path *const *)left,
		       *(const struct call_path *const *)right);
}

static void add_outline_row(struct table *table, const struct call_path *path, uint64_t total_ns)
{
	AUTO_FREE char *level =
		path->depth > DEEPEST_INDENT ? xasprintf("%u: ", path->depth) : xstrdup("");
	AUTO_FREE char *label =
		xasprintf("%*s%s%s%s", (int)MIN(path->depth, DEEPEST_INDENT), "", level,
			  path->function->name, path->preempts ? " (preempts)" : "");

	TABLE_ROW(table, cum_cell(path), cell_if(path->timed, cell_ratio(path->cum_ns, total_ns)),
		  cell_if(path->sums.timed, self_cell(path)), cell_uint(path->sums.count),
		  cell_text(label));
}

static void add_outline(const struct call_scene *scene, const call_paths *paths)
{
	struct table *table = report_add_table(scene->report, &outline_schema);
	size_t rows = call_model_options(scene->calls)->slowest ?: OUTLINE_ROWS;
	ARRAY(const void *) shown = { 0 };
	uint64_t total_ns = 0;

	ARRAY_FOR_EACH(path, paths) {
		ARRAY_PUSH(&shown, path);
		total_ns = saturating_add(total_ns, path->parent ? 0 : path->cum_ns);
	}
	if (shown.count > rows) {
		table_add_note(table, "The heaviest %zu of %zu paths (--top, --function).", rows,
			       shown.count);
		ARRAY_SORT(&shown, heaviest_first);
		shown.count = rows;
		ARRAY_SORT(&shown, reading_order);
	}
	ARRAY_FOR_EACH(path, &shown)
		add_outline_row(table, *path, total_ns);
	ARRAY_FREE(&shown);
}

static void add_paths(struct table *table, const call_paths *paths)
{
	ARRAY_FOR_EACH(path, paths)
		TABLE_ROW(table, cell_uint(path - paths->items + 1),
			  cell_if(path->parent, cell_uint(path->parent)),
			  cell_text(path->function->name), cell_uint(path->sums.count),
			  self_cell(path), cum_cell(path), cell_uint(path->depth),
			  cell_uint(path->sums.invalid), cell_uint(path->preempts),
			  module_cell(path->function),
			  cell_text(function_kind_name(path->function->kind)));
}

void calls_add_tree(const struct call_scene *scene)
{
	struct table *table = report_add_table(scene->report, &call_tree_table);
	call_paths paths = call_paths_of(scene->calls, scene->final);

	if (scene->audience != AUDIENCE_PEOPLE)
		add_paths(table, &paths);
	add_outline(scene, &paths);
	ARRAY_FREE(&paths);
}
