/* The text of --help and --help-all, made from the tables of commands, options and views. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "cli/options/command.h"

void help_print(FILE *out, const struct command *command, bool all);
