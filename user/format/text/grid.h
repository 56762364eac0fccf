/* Prints headings and rows where a layout put them, and each row's lists below it. */
#pragma once

#include "format/text/layout.h"
#include "text/screen.h"

void grid_print_headings(struct screen *screen, const struct layout *layout);
void grid_print_rows(struct screen *screen, const struct layout *layout,
		     const struct excerpt *excerpt);
