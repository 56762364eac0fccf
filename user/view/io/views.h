/* The views of I/O. */
#pragma once

#include "view/view.h"

extern const struct view io_view, latency_view, iolog_view, allocations_view, interfaces_view;
