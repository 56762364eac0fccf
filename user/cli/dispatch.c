#include "cli/dispatch.h"

#include <errno.h>
#include <string.h>

#include "base/version.h"
#include "cli/commands.h"
#include "cli/generate.h"
#include "cli/help.h"
#include "cli/options/command_line.h"
#include "output/message.h"

static int print_information(const struct command *command, const struct options *options)
{
	if (options->help || options->help_all)
		help_print(stdout, command, options->help_all);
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
	struct command_line line = { 0 };
	struct error error;
	int status = STATUS_USAGE;

	if (!argv[0] || !argv[1])
		help_print(stderr, commands, false);
	else if (command_line_parse(&line, commands, argv + 1, &error))
		message("%s", error.message);
	else if (options_ask_for_information(&line.options))
		status = print_information(line.command, &line.options);
	else
		status = line.command->run(&line.options);
	command_line_clear(&line);
	return status;
}
