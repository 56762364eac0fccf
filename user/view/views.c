#include "view/views.h"

#include <string.h>

#include "view/common/short_stack.h"

#define VIEW_ADDRESS(name) &name##_view,

const struct view *const views[] = { VIEW_LIST(VIEW_ADDRESS) NULL };

const struct view *view_find(const char *name)
{
	for (const struct view *const *view = views; *view; view++)
		if (strcmp((*view)->name, name) == 0)
			return *view;
	return NULL;
}

void view_render(const struct view *view, const struct view_context *context, struct report *report)
{
	size_t first = report->tables.count;

	report->view = view->name;
	view->render(context, report);
	for (size_t i = first; context->audience != AUDIENCE_PROGRAMS && i < report->tables.count;
	     i++)
		short_stacks_tell_apart(report->tables.items[i]);
}
