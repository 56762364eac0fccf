/* The pieces of JSON, for the formats that are built on it. */
#pragma once

#include <stdio.h>

#include "base/table.h"

void json_print_string(FILE *out, const char *text);
void json_print_cell(FILE *out, enum column_type type, const struct cell *cell);
/* An object with the columns that have keys; there must be one. */
void json_print_row(FILE *out, const struct table_schema *schema, const struct cell *cells);
