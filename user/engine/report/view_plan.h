/* Which views a report has: those that were asked for, or else those that suit its input. */
#pragma once

#include "engine/common/options.h"

/* A view with a row for each event. */
struct planned_stream {
	const struct view *view;
	bool final; /* it is in --view, and not only in --live */
};

/* A zeroed plan has no views, and gets none. */
struct view_plan {
	const struct options *options;
	struct view_list final, live; /* without the streams; health is the last final one */
	ARRAY(struct planned_stream) streams;
	bool needs_history;
};

/* @defaults, separated by spaces, stand in for --view; NULL means those of a trace. */
void view_plan_init(struct view_plan *plan, const struct options *options, const char *defaults);
void view_plan_deinit(struct view_plan *plan);

/* Adds a default view that the input calls for, so that a replay decides as its trace did. */
void view_plan_suggest(struct view_plan *plan, const char *name);
/* A snapshot brings its own defaults: in place of a trace's if it stands alone, or else after. */
void view_plan_add_snapshot(struct view_plan *plan, bool alone);
