/* The manual and the shells' completions: the templates of packaging/, filled from the tables. */
#pragma once

#include <stdio.h>

/* @name is one of generated_names. */
void generate(FILE *out, const char *name);
