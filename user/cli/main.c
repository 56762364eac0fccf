#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/dispatch.h"

static void do_nothing(int signal)
{
	(void)signal;
}

/* Unlike SIG_IGN, a handler is not inherited by a launched command. */
static void turn_into_write_error(int signal)
{
	struct sigaction action;

	if (sigaction(signal, NULL, &action) || action.sa_handler != SIG_DFL)
		return;
	action = (struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART };
	sigaction(signal, &action, NULL);
}

/* Otherwise the log could take the place of a closed standard error, and receive the messages. */
static void occupy_standard_descriptors(void)
{
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			return;
}

int main(int argc, char **argv)
{
	(void)argc;
	occupy_standard_descriptors();
	setvbuf(stderr, NULL, _IOLBF, 0);
	turn_into_write_error(SIGPIPE);
	turn_into_write_error(SIGXFSZ);
	return command_main(argv);
}
