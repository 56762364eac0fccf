/* Says in words what a trace lost, and what that means for its figures. */
#pragma once

#include "view/scene.h"

/* Adds a note if anything was lost or read again; @when is like "in this interval". */
void damage_note(struct table *table, const struct damage *damage, const char *when);
