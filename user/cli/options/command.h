/* A command line, once read. */
#pragma once

#include "cli/options/option_table.h"

struct command_line {
	const struct command *command;
	ARRAY(const struct option_spec *) given;
	struct options options;
};

struct command {
	const char *name;     /* NULL for the trace, which needs none */
	const char *synopsis; /* for --help-all: one or more lines */
	uint32_t uses;        /* the enum option_use of the options that it takes */
	/* Finds what is missing or in conflict, which is a usage error. */
	int (*check)(struct command_line *line, struct error *error);
	/* Prints its own messages and returns the exit status. */
	int (*run)(const struct options *options);
	const char *introduction; /* to its own --help */
};
