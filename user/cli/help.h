/* The text of --help and --help-all, made from the tables of commands, options and views. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

void help_print(FILE *out, bool all);
