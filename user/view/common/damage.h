/* Says in words what a trace lost, and what that means for its figures. */
#pragma once

#include "view/common/scene.h"

/* Whether it was another tool that took the trace, and lost what is missing from it. */
bool damage_is_imported(const struct trace_info *trace);

/* Adds a note if anything was lost or read again; @when is like "in this interval". */
void damage_note(struct table *table, const struct trace_info *trace, const struct damage *damage,
		 const char *when);
