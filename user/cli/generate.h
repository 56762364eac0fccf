/* The manual and the shells' completions: the templates of packaging/, filled from the tables. */
#pragma once

#include <stdio.h>

#include "cli/options/option_values.h"

name_list generated_names;
option_reader read_generated; /* const struct generated * */

void generate(FILE *out, const struct generated *what);
