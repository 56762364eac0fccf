#include "engine/report/view_plan.h"

#include <string.h>

#include "base/cleanup.h"
#include "engine/common/drill_down.h"

#define TRACE_VIEWS "summary findings peak growth maps pages io pressure"
#define LIVE_VIEWS "summary"

static void add_view(struct view_plan *plan, struct view_list *list, const struct view *view)
{
	plan->needs_history |= view->needs_history;
	if (view->render) {
		ARRAY_PUSH(&list->views, view);
		return;
	}
	ARRAY_FOR_EACH(known, &plan->streams)
		if (known->view == view)
			return;
	ARRAY_PUSH(&plan->streams, (struct planned_stream){ view, list == &plan->final });
}

static void add_asked(struct view_plan *plan, struct view_list *list, const struct view_list *asked)
{
	ARRAY_FOR_EACH(view, &asked->views)
		add_view(plan, list, *view);
}

static void add_named(struct view_plan *plan, struct view_list *list, const char *names)
{
	AUTO_FREE char *copy = xstrdup(names);

	for (char *rest = copy; rest;) {
		const struct view *view = view_find(strsep(&rest, " "));

		if (view)
			add_view(plan, list, view);
	}
}

static void choose_final_views(struct view_plan *plan, const char *defaults)
{
	const struct options *options = plan->options;
	const char *const *names = options->format->default_views;

	if (options->final_views.given)
		add_asked(plan, &plan->final, &options->final_views);
	else if (!defaults && options->format->audience == AUDIENCE_PEOPLE && !names)
		add_view(plan, &plan->final, &brief_view);
	else if (defaults || !names)
		add_named(plan, &plan->final, defaults ? defaults : TRACE_VIEWS);
	else
		for (; *names; names++)
			add_named(plan, &plan->final, *names);
	ARRAY_PUSH(&plan->final.views, &health_view);
}

void view_plan_init(struct view_plan *plan, const struct options *options, const char *defaults)
{
	*plan = (struct view_plan){ .options = options };
	choose_final_views(plan, defaults);
	if (options->at.kind != MOMENT_NONE || !options->format->each_interval)
		return;
	if (options->live_views.given)
		add_asked(plan, &plan->live, &options->live_views);
	else
		add_named(plan, &plan->live, LIVE_VIEWS);
}

void view_plan_deinit(struct view_plan *plan)
{
	ARRAY_FREE(&plan->final.views);
	ARRAY_FREE(&plan->live.views);
	ARRAY_FREE(&plan->streams);
}

static bool lacks_default(const struct view_plan *plan, const char *name)
{
	return plan->options && !plan->options->final_views.given &&
	       !view_list_has(&plan->final, view_find(name));
}

static void add_before_health(struct view_plan *plan, const char *names)
{
	plan->final.views.count--;
	add_named(plan, &plan->final, names);
	ARRAY_PUSH(&plan->final.views, &health_view);
}

void view_plan_suggest(struct view_plan *plan, const char *name)
{
	bool is_covered = view_list_has(&plan->final, &brief_view) && strcmp(name, "oom") == 0;

	if (lacks_default(plan, name) && !plan->options->format->default_views && !is_covered)
		add_before_health(plan, name);
}

void view_plan_add_snapshot(struct view_plan *plan, bool alone)
{
	if (!lacks_default(plan, "sharing"))
		return;
	if (alone) {
		plan->final.views.count = 0;
		ARRAY_PUSH(&plan->final.views, &health_view);
	}
	add_before_health(plan, snapshot_default_views(plan->options));
}
