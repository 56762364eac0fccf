#include "engine/common/drill_down.h"

#include <string.h>

static bool drills_down(const struct options *options)
{
	return options->shown_pids.ids.count || options->section || options->filter.file ||
	       options->filter.comm;
}

const char *snapshot_default_views(const struct options *options)
{
	return drills_down(options) ? "sharing" : "sharing tree";
}

bool options_show_view(const struct options *options, const struct view *view)
{
	return !options->final_views.given || view_list_has(&options->final_views, view);
}

/* No more than the report can show. */
static enum detail detail_shown(const struct options *options)
{
	const char *table = options->table;

	if (options->detail != DETAIL_USUAL)
		return options->detail;
	if (!options_show_view(options, &sharing_view) ||
	    (table && strcmp(table, "sections") != 0 && strcmp(table, "symbols") != 0 &&
	     strcmp(table, "skipped") != 0))
		return DETAIL_FILES;
	return options->format->audience == AUDIENCE_PEOPLE && !drills_down(options) ? DETAIL_LARGE
										     : DETAIL_USUAL;
}

struct drill_down snapshot_drill_down(const struct options *options)
{
	return (struct drill_down){ .pids = options->shown_pids.ids.items,
				    .pid_count = options->shown_pids.ids.count,
				    .section = options->section,
				    .detail = detail_shown(options),
				    .no_cmdline = options->no_cmdline,
				    .brief = options->format->audience == AUDIENCE_PEOPLE,
				    .top = options->top };
}
