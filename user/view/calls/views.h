/* The view of function calls. */
#pragma once

#include "view/view.h"

extern const struct view calls_view;
