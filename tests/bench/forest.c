/*
 * Usage: forest PROCESSES PRIVATE_MIB SHARED_MIB RESERVED_GIB COMMAND [ARGUMENT...]
 *
 * Grows a forest of idle processes in a PID namespace with a /proc of its own, and runs the command
 * there, so that a tool which reads every process sees only these. Each has written PRIVATE_MIB,
 * has inherited the same SHARED_MIB, and holds RESERVED_GIB that nobody touches. All end with the
 * command, whose status is returned.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB (1L << 20)
#define GIB (1L << 30)

static char *reserve(long bytes)
{
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes && memory == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map %ld bytes", bytes);
	return memory;
}

static void fill(long bytes)
{
	if (bytes && madvise(reserve(bytes), bytes, MADV_POPULATE_WRITE))
		err(EXIT_FAILURE, "cannot fill %ld bytes", bytes);
}

static pid_t must_fork(void)
{
	pid_t child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "cannot fork");
	return child;
}

static int status_of(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status)
									: EXIT_FAILURE;
}

/* Returns when the process has its memory. */
static void plant(long private_bytes)
{
	int ready[2];
	char byte = 0;

	if (pipe(ready))
		err(EXIT_FAILURE, "cannot make a pipe");
	if (must_fork() == 0) {
		fill(private_bytes);
		if (write(ready[1], &byte, 1) == 1)
			pause();
		_exit(EXIT_FAILURE);
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		errx(EXIT_FAILURE, "a process died while it took its memory");
	close(ready[0]);
}

/* The first process of the namespace, whose exit ends all the others. */
static int grow_and_run(char **argv)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("proc", "/proc", "proc", 0, NULL))
		err(EXIT_FAILURE, "cannot mount a private /proc");
	fill(strtol(argv[3], NULL, 10) * MIB);
	reserve(strtol(argv[4], NULL, 10) * GIB);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		plant(strtol(argv[2], NULL, 10) * MIB);

	pid_t command = must_fork();

	if (command)
		return status_of(command);
	execvp(argv[5], argv + 5);
	err(EXIT_FAILURE, "cannot run %s", argv[5]);
}

int main(int argc, char **argv)
{
	if (argc < 6)
		errx(2, "usage: forest PROCESSES PRIVATE_MIB SHARED_MIB RESERVED_GIB COMMAND...");
	if (unshare(CLONE_NEWPID | CLONE_NEWNS))
		err(EXIT_FAILURE, "cannot make namespaces; run as root");

	pid_t first = must_fork();

	return first ? status_of(first) : grow_and_run(argv);
}
