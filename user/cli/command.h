/* The commands of the vmbpf program. */
#pragma once

#include "cli/options/options.h"

#define VMBPF_VERSION "0.1.0"

struct command {
	const char *name;     /* NULL for the trace, which needs none */
	const char *synopsis; /* for --help-all: one or more lines */
	uint32_t groups;      /* of the options that it takes: a mask of enum option_group */
	/* Finds what is missing or in conflict, which is a usage error. */
	int (*check)(const struct options *options, struct error *error);
	/* Prints its own messages and returns the exit status. */
	int (*run)(const struct options *options);
};

/* The trace comes first, and NULL last. */
extern const struct command *const commands[];
extern const struct command trace_command, replay_command, diff_command, top_command,
	snapshot_command, doctor_command;

/* Does all that the program does; returns its exit status. */
int command_main(char *const *argv);
