#include "capture/task/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "capture/task/identity.h"

#define SIGNAL_STATUS_BASE 128

static void leave_terminal(void)
{
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (isatty(descriptor))
			dup2(nowhere, descriptor);
}

/* Returns an errno, negated if it is the identity that could not be had. */
static int become_command(char *const *command, const struct identity *identity,
			  enum launch_streams streams, bool may_be_stopped)
{
	if (identity && identity_assume(identity))
		return -errno;
	if (may_be_stopped)
		prctl(PR_SET_PDEATHSIG, SIGCONT);
	if (streams == LAUNCH_OUTPUT_TO_STDERR)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (streams == LAUNCH_OFF_TERMINAL)
		leave_terminal();
	execvp(command[0], command);
	return errno;
}

__attribute__((noreturn)) static void run_child(int channel, char *const *command,
						const struct identity *identity,
						enum launch_streams streams)
{
	bool may_be_stopped;

	if (read(channel, &may_be_stopped, 1) == 1) {
		int failure = become_command(command, identity, streams, may_be_stopped);

		send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	}
	_exit(LAUNCH_CANNOT_RUN);
}

int launch_prepare(struct launch *launch, char *const *command, const char *user,
		   enum launch_streams streams, struct error *error)
{
	CLEANUP(identity_clear) struct identity identity = { 0 };
	int ends[2];

	if (user && identity_find(&identity, user, error))
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_set_errno(error, "cannot start %s", command[0]);

	pid_t pid = fork();

	if (pid == 0) {
		close(ends[0]);
		run_child(ends[1], command, user ? &identity : NULL, streams);
	}
	if (pid < 0)
		error_set_errno(error, "cannot start %s", command[0]);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return -1;
	}
	signal(SIGCHLD, SIG_DFL); /* if it came ignored, the status would be thrown away */
	*launch = (struct launch){
		.program = command[0], .user = user, .pid = pid, .channel = ends[0]
	};
	return 0;
}

static void wake_up(int signal)
{
	(void)signal;
}

int launch_release(struct launch *launch, struct error *error)
{
	int failure = ESRCH;

	/* A probe cannot make a process wait at its exit; a debugger can. */
	if (launch->holds_exit && ptrace(PTRACE_SEIZE, launch->pid, 0, PTRACE_O_TRACEEXIT) == 0)
		sigaction(SIGCHLD,
			  &(struct sigaction){ .sa_handler = wake_up, .sa_flags = SA_RESTART },
			  NULL);

	bool started = send(launch->channel, &launch->may_be_stopped, 1, MSG_NOSIGNAL) == 1 &&
		       TEMP_FAILURE_RETRY(read(launch->channel, &failure, sizeof(failure))) == 0;

	if (started) {
		close(launch->channel);
		launch->channel = -1;
		return 0;
	}
	launch_cancel(launch);
	if (failure < 0)
		return error_set(
			error,
			"cannot run %s as %s: %s; that takes root, or CAP_SETUID and CAP_SETGID",
			launch->program, launch->user, strerror(-failure));
	launch->status = failure == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_CANNOT_RUN;
	return error_set(error, "cannot run %s: %s; check its %s", launch->program,
			 strerror(failure),
			 failure == ENOENT ? "name and PATH" : "permissions and format");
}

void launch_cancel(struct launch *launch)
{
	if (!launch->pid || launch->channel < 0)
		return;
	close(launch->channel);
	launch->channel = -1;
	launch_reap(launch, true);
	launch->status = 0;
}

void launch_let_exit(struct launch *launch)
{
	if (launch->is_at_exit)
		ptrace(PTRACE_DETACH, launch->pid, 0, 0);
	launch->is_at_exit = launch->holds_exit = false;
}

/* Lets it go on as if nobody were watching. */
static void pass_on_stop(struct launch *launch, int status, bool wait)
{
	int event = status >> 16;
	long signal = WSTOPSIG(status);

	if (event == PTRACE_EVENT_EXIT && !wait)
		launch->is_at_exit = true;
	else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, launch->pid, 0, 0);
	else
		ptrace(PTRACE_CONT, launch->pid, 0, event ? 0 : signal);
}

void launch_reap(struct launch *launch, bool wait)
{
	int status;

	if (wait)
		launch_let_exit(launch);
	for (;;) {
		if (!launch->pid || launch->reaped ||
		    TEMP_FAILURE_RETRY(waitpid(launch->pid, &status, wait ? 0 : WNOHANG)) <= 0)
			return;
		if (!WIFSTOPPED(status))
			break;
		pass_on_stop(launch, status, wait);
	}
	launch->reaped = true;
	launch->status =
		WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}
