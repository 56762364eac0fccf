/* The views of a snapshot. */
#pragma once

#include "view/view.h"

extern const struct view sharing_view, tree_view;
