#include "view/snapshot/snapshot_rig.h"

#include "unit.h"

#include <math.h>

#include "base/cleanup.h"

void snapshot_rig_init(struct snapshot_rig *rig)
{
	*rig = (struct snapshot_rig){ .model = model_create(&(struct model_options){ 0 }) };
}

void snapshot_rig_deinit(struct snapshot_rig *rig)
{
	report_clear(&rig->report);
	model_destroy(rig->model);
}

bool snapshot_rig_accept(void *context, const struct event *event)
{
	struct snapshot_rig *rig = context;
	const char *breach = rules_check(&rig->rules, event);

	if (breach)
		fail_msg("an event of type %d has %s", event->type, breach);
	model_apply(rig->model, event);
	return true;
}

/* Each node follows its parent, has a size, and with its siblings fits in the parent. */
static void check_tree(const struct table *tree)
{
	size_t count = table_row_count(tree);
	AUTO_FREE size_t *path = xcalloc(count, sizeof(*path)); /* the latest row at each depth */
	AUTO_FREE uint64_t *room = xcalloc(count, sizeof(*room));

	for (size_t row = 0; row < count; row++) {
		uint64_t depth = table_cell(tree, row, "depth")->unsigned_value;
		uint64_t bytes = table_cell(tree, row, "bytes")->unsigned_value;

		assert_true(bytes && depth <= row && !depth == !row);
		path[depth] = row;
		room[depth] = bytes == SNAPSHOT_MAX_BYTES ? UINT64_MAX : bytes;
		if (!row)
			continue;
		assert_string_equal(table_cell(tree, row, "parent")->text,
				    table_cell(tree, path[depth - 1], "id")->text);
		assert_true(room[depth - 1] >= bytes);
		room[depth - 1] -= room[depth - 1] == UINT64_MAX ? 0 : bytes;
	}
}

void snapshot_rig_render(struct snapshot_rig *rig)
{
	const struct view_context context = { .model = rig->model,
					      .filter = &rig->filter,
					      .final = true,
					      .drill_down = rig->drill_down };

	report_clear(&rig->report);
	sharing_view.render(&context, &rig->report);
	tree_view.render(&context, &rig->report);
	if (!rig->drill_down.brief)
		check_tree(snapshot_rig_table(rig, "tree"));
}

const struct table *snapshot_rig_table(const struct snapshot_rig *rig, const char *name)
{
	const struct table *table = report_find_table(&rig->report, name);

	assert_non_null(table);
	return table;
}

double figure_at(const struct table *table, size_t row, const char *key)
{
	const struct cell *cell = table_cell(table, row, key);

	assert_non_null(cell);
	if (cell->kind == CELL_NULL)
		return NAN;
	return cell->kind == CELL_REAL ? cell->real_value : (double)cell->unsigned_value;
}

static bool has_text(const struct table *table, size_t row, const char *key, const char *text)
{
	const struct cell *cell = table_cell(table, row, key);

	return cell->kind == CELL_TEXT && strcmp(cell->text, text) == 0;
}

size_t row_of_pid(const struct table *table, const char *key, const char *text, uint32_t pid)
{
	for (size_t row = 0; row < table_row_count(table); row++)
		if (has_text(table, row, key, text) && (pid ? figure_at(table, row, "pid") == pid
							    : isnan(figure_at(table, row, "pid"))))
			return row;
	return SIZE_MAX;
}

uint64_t node_bytes(const struct snapshot_rig *rig, const char *id)
{
	const struct table *tree = snapshot_rig_table(rig, "tree");

	for (size_t row = 0; row < table_row_count(tree); row++)
		if (has_text(tree, row, "id", id))
			return table_cell(tree, row, "bytes")->unsigned_value;
	return 0;
}
