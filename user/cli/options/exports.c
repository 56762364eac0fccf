#include "cli/options/exports.h"

#include <string.h>

#include "base/cleanup.h"
#include "cli/options/choices.h"
#include "export/profile/weights.h"

struct table_entry {
	const struct view *view;
	const char *name;
};

typedef ARRAY(struct table_entry) catalogue;

/* A view names its tables by making them, so this has it make them of nothing. */
static void list_tables(catalogue *tables, const struct view *view)
{
	const struct event start = { .type = EVENT_START,
				     .start = { "", "", "", 4 * KIB, .sources = SOURCES_DEFAULT } };
	const struct model_options options = { 0 };
	struct model *model = model_create(&options);
	struct report report = { 0 };

	model_apply(model, &start);
	if (view->render)
		view_render(view,
			    &(struct view_context){
				    .model = model, .filter = &options.filter, .final = true },
			    &report);
	else
		report_add_table(&report, view->stream_schema);
	ARRAY_FOR_EACH(table, &report.tables)
		if (format_has_key((*table)->schema, NULL))
			ARRAY_PUSH(tables, (struct table_entry){ view, (*table)->schema->name });
	for (const char *const *name = view->occasional_tables; name && *name; name++)
		ARRAY_PUSH(tables, (struct table_entry){ view, *name });
	report_clear(&report);
	model_destroy(model);
}

static void require_view(struct options *options, const struct view *view)
{
	options->final_views.given = true;
	if (view && !view_list_has(&options->final_views, view))
		ARRAY_PUSH(&options->final_views.views, view);
}

static const struct view *first_view(const struct options *options)
{
	if (options->final_views.views.count)
		return options->final_views.views.items[0];
	return options->live_views.views.count ? options->live_views.views.items[0] : NULL;
}

/* A name of NULL matches any table. */
static const struct table_entry *find_table(const catalogue *tables, const char *name)
{
	ARRAY_FOR_EACH(table, tables)
		if (!name || strcasecmp(table->name, name) == 0)
			return table;
	return NULL;
}

/* Lists the tables of the view that the user seems to have in mind. */
static int refuse_table(const struct options *options, const catalogue *tables, struct error *error)
{
	const struct view *view = view_find(options->table) ?: first_view(options);
	struct error names = { "" };

	if (!view)
		return error_set(error, "--table: unknown table '%.64s'; --json shows their names",
				 options->table);
	ARRAY_FOR_EACH(table, tables)
		if (table->view == view)
			error_set(&names, "%s, %s", names.message, table->name);
	return error_set(error, "--table: unknown table '%.64s'; the %s view has%s", options->table,
			 view->name, names.message + 1);
}

static void take_table(struct options *options, const struct table_entry *table)
{
	const struct view *view = view_find(table->view->name); /* NULL for meta and health */
	bool is_live = options->live_views.given ? view_list_has(&options->live_views, view)
						 : strcmp(table->name, "summary") == 0;

	options->table = table->name;
	options->table_is_final = !is_live;
	if (!is_live || !options->final_views.given)
		require_view(options, view);
}

/* With no view and no table named, the format takes the first table that comes. */
static int settle_table(struct options *options, struct error *error)
{
	catalogue candidates = { 0 };
	int status = 0;

	if (options->table) {
		list_tables(&candidates, &meta_view);
		list_tables(&candidates, &health_view);
		for (const struct view *const *view = views; *view; view++)
			list_tables(&candidates, *view);
	} else if (first_view(options)) {
		list_tables(&candidates, first_view(options));
	}

	const struct table_entry *table = find_table(&candidates, options->table);

	if (table)
		take_table(options, table);
	else if (options->table)
		status = refuse_table(options, &candidates, error);
	ARRAY_FREE(&candidates);
	return status;
}

static int settle_profile(struct options *options, struct error *error)
{
	bool has_stacks = !options->final_views.given || options->weight;

	for (const struct weight *weight = weights; weight->name; weight++)
		has_stacks |= view_list_has(&options->final_views, weight->view);
	if (!has_stacks) {
		AUTO_FREE char *names = choices_join(weight_names);

		return error_set(error, "those views have no stacks; give --weight, one of %s",
				 names);
	}
	if (options->weight && (options->final_views.given || !options->format->holds_all_weights))
		require_view(options, options->weight->view);
	if (options->final_views.given && options->format->holds_all_weights)
		require_view(options, &modules_view);
	return 0;
}

/* The views that a file of maps or of calls brings along would leave such a format empty. */
static void require_default_views(struct options *options)
{
	for (const char *const *name = options->format->default_views; *name; name++)
		require_view(options, view_find(*name));
}

static bool prints_to_terminal(const struct options *options)
{
	return (!options->report_path || strcmp(options->report_path, "-") == 0) &&
	       isatty(STDOUT_FILENO);
}

int exports_settle(struct command_line *line, struct error *error)
{
	struct options *options = &line->options;
	const struct format *format = options->format;

	if (format->unavailable)
		return error_set(error, "--format %s: %s", format->name, format->unavailable);
	if (format->binary && prints_to_terminal(options))
		return error_set(error, "--format %s is binary; give --report FILE, or redirect it",
				 format->name);
	if (line->command->uses == FOR_SNAPSHOT && format->content == CONTENT_TIMES)
		return error_set(
			error,
			"%s is for traces; a snapshot has text, json, csv, html, folded and pprof",
			format->name);
	if (options->table && format->content != CONTENT_ONE_TABLE)
		return error_set(error, "--table needs --format csv");
	if (options->weight && format->content != CONTENT_STACKS)
		return error_set(error, "--weight needs --format folded or pprof");
	if (line->command->uses == FOR_DIFF)
		return 0;
	if (!options->final_views.given && format->content == CONTENT_TIMES)
		require_default_views(options);
	options->calls.per_cpu |= format->content == CONTENT_PAGE ||
				  (options->table && !strcasecmp(options->table, "function_cpus"));
	if (format->content == CONTENT_ONE_TABLE)
		return settle_table(options, error);
	return format->content == CONTENT_STACKS ? settle_profile(options, error) : 0;
}
