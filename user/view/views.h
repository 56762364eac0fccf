/* The views of memory. */
#pragma once

#include "view/view.h"

extern const struct view summary_view, maps_view, pages_view, growth_view, churn_view, limits_view,
	stalls_view, timeline_view, layout_view, events_view, modules_view, history_view, oom_view;
