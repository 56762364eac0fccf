/* Every view. */
#pragma once

#include "view/common/view.h"

/* Those that a user can ask for, in the order of --help. Each is defined as NAME_view. */
/* clang-format off */
#define VIEW_LIST(X) \
	X(findings) X(summary) X(peak) X(growth) X(maps) X(pages) X(churn) X(limits) X(stalls) X(timeline) X(layout) \
	X(events) X(history) X(moments) X(io) X(latency) X(iolog) X(allocations) X(interfaces) X(modules) \
	X(oom) X(heap) X(heat) X(pressure) X(calls) X(sharing) X(tree)
/* clang-format on */

#define VIEW_DECLARATION(name) extern const struct view name##_view;
VIEW_LIST(VIEW_DECLARATION)

/* The same, ending with NULL. */
extern const struct view *const views[];
/* The first and the last of every report. */
extern const struct view meta_view, health_view;
/* What a text report has by default: the findings, the summary and the tables behind them. */
extern const struct view brief_view;

const struct view *view_find(const char *name);
/* Adds the tables of a view that does not stream, under its name. */
void view_render(const struct view *view, const struct view_context *context,
		 struct report *report);
