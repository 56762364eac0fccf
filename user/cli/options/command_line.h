/* Reads a command line. */
#pragma once

#include "cli/options/command.h"

/*
 * @argv lacks the program name. @commands starts with the default and ends with a zeroed one. @line
 * points into both, and needs command_line_clear() even after an error.
 */
int command_line_parse(struct command_line *line, const struct command *commands, char *const *argv,
		       struct error *error);
void command_line_clear(struct command_line *line);

static inline bool options_ask_for_information(const struct options *options)
{
	return options->help || options->help_all || options->version || options->generated;
}
