/* How much of a snapshot the options ask for. */
#pragma once

#include "engine/common/options.h"

/* Whether @view is among those asked for, if any were. */
bool options_show_view(const struct options *options, const struct view *view);

struct drill_down snapshot_drill_down(const struct options *options);
/* The views that a snapshot brings when --view is not given, separated by spaces. */
const char *snapshot_default_views(const struct options *options);
