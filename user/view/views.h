/* The views of memory. */
#pragma once

#include "view/view.h"

extern const struct view summary_view, maps_view, pages_view;
