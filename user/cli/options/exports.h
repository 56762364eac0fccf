/* What the choice of a format means for the other options. */
#pragma once

#include "cli/options/command.h"

/*
 * Refuses what the format cannot do, and adds the views that --table and --weight need, before
 * anything is traced.
 */
int exports_settle(struct command_line *line, struct error *error);
