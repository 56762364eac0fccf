/* CPython's three encodings of the table that gives an instruction's line. */
#pragma once

#include "base/cursor.h"

/* For the instruction @offset bytes into the code; 0 if it has none. */
uint32_t python_line_at(unsigned minor, struct cursor table, int32_t first_line, int32_t offset);
