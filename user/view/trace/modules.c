/* The modules view: which files the frames of stacks name, for finding their debug information. */
#include "model/parts.h"
#include "view/common/view.h"

static const struct column columns[] = {
	{ "name", NULL, COLUMN_TEXT },
	{ "build_id", "BUILD-ID", COLUMN_TEXT },
	{ "ambiguous", NULL, COLUMN_BOOL },
	{ "path", "PATH", COLUMN_PATH },
};

const struct table_schema modules_table = { "modules", "Modules in stacks", TABLE_COLUMNS(columns),
					    0 };

static void render_modules(const struct view_context *context, struct report *report)
{
	struct table *table = report_add_table(report, &modules_table);

	ARRAY_FOR_EACH(item, &model_modules(context->model)->modules) {
		const struct known_module *module = *item;

		TABLE_ROW(table, cell_text(module->name),
			  cell_if(*module->build_id, cell_text(module->build_id)),
			  cell_uint(module->ambiguous), cell_text(module->path));
		if (module->ambiguous)
			table_add_note(table, "Different files are named %s; this is the first.",
				       module->name);
	}
}

const struct view modules_view = {
	.name = "modules",
	.summary = "the paths and build ids of the files in stacks",
	.render = render_modules,
};
