#include "cli/command.h"

#include <errno.h>
#include <string.h>

#include "cli/generate.h"
#include "cli/help.h"
#include "output/message.h"

const struct command *const commands[] = {
	&trace_command,    &replay_command, &diff_command, &top_command,
	&snapshot_command, &doctor_command, NULL
};

static int print_information(const struct options *options)
{
	if (options->help || options->help_all)
		help_print(stdout, options->help_all);
	else if (options->generated)
		generate(stdout, options->generated);
	else
		puts("vmbpf " VMBPF_VERSION);
	if (fflush(stdout) == 0)
		return STATUS_FINE;
	message("cannot write to standard output: %s", strerror(errno));
	return STATUS_FAILED;
}

int command_main(char *const *argv)
{
	struct options options = { 0 };
	struct error error;
	int status = STATUS_USAGE;

	if (!argv[0] || !argv[1])
		help_print(stderr, false);
	else if (options_parse(&options, argv + 1, &error))
		message("%s", error.message);
	else if (options_ask_for_information(&options))
		status = print_information(&options);
	else
		status = options.command->run(&options);
	options_clear(&options);
	return status;
}
