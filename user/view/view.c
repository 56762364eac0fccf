#include "view/view.h"

#include <string.h>

#include "view/calls/views.h"
#include "view/io/views.h"
#include "view/snapshot/views.h"
#include "view/views.h"

const struct view *const views[] = {
	&summary_view,    &growth_view,  &maps_view,     &pages_view,  &churn_view,
	&limits_view,     &stalls_view,  &timeline_view, &layout_view, &events_view,
	&history_view,    &io_view,      &latency_view,  &iolog_view,  &allocations_view,
	&interfaces_view, &modules_view, &oom_view,      &calls_view,  &sharing_view,
	&tree_view,       NULL,
};

const struct view *view_find(const char *name)
{
	for (const struct view *const *view = views; *view; view++)
		if (strcmp((*view)->name, name) == 0)
			return *view;
	return NULL;
}

void view_render(const struct view *view, const struct view_context *context, struct report *report)
{
	report->view = view->name;
	view->render(context, report);
}
