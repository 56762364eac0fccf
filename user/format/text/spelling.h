/* How people read a cell: "1.50G", "312us", "12.3%", "-" for unknown. */
#pragma once

#include "base/table.h"

struct spelling {
	char buffer[64];
};

/* The result lies in @spelling or in the cell. Times get @time_decimals decimals of a second. */
const char *spell_cell(struct spelling *spelling, enum column_type type, const struct cell *cell,
		       int time_decimals);
