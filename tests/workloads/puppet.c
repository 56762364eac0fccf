/*
 * Usage: puppet CHANNEL
 *
 * Makes whichever system calls and memory accesses the test asks for, so that a scenario can be
 * written in the test itself. Each new thread, child or program serves a channel of its own.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/steps.h"

#define CHILD_STACK_SIZE (256 * 1024L)

static int serve(void *channel);

/* read_pages ADDRESS LENGTH STRIDE */
static long read_pages(const union argument *arguments)
{
	const volatile char *memory = arguments[0].address;

	for (long offset = 0; offset < arguments[1].number; offset += arguments[2].number)
		(void)memory[offset];
	return 0;
}

/* write_pages ADDRESS LENGTH STRIDE */
static long write_pages(const union argument *arguments)
{
	volatile char *memory = arguments[0].address;

	for (long offset = 0; offset < arguments[1].number; offset += arguments[2].number)
		memory[offset] = 1;
	return 0;
}

/* split ADDRESS LENGTH: makes every second page read-only, with a call for each. */
static long split(const union argument *arguments)
{
	char *memory = arguments[0].address;
	long page = getpagesize();

	for (long offset = 0; offset < arguments[1].number; offset += 2 * page)
		if (mprotect(memory + offset, page, PROT_READ) != 0)
			return -1;
	return 0;
}

/* fork CHANNEL */
static long fork_child(const union argument *arguments)
{
	pid_t child = fork();

	return child == 0 ? serve(arguments[0].address) : child;
}

/* vfork CHANNEL: the child has a stack of its own, as with posix_spawn(), so it may do anything. */
static long vfork_child(const union argument *arguments)
{
	char stack[CHILD_STACK_SIZE];

	return clone(serve, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
		     arguments[0].address);
}

static void *serve_in_thread(void *channel)
{
	serve(channel);
	return NULL;
}

/* thread CHANNEL */
static long start_thread(const union argument *arguments)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, serve_in_thread, strdup(arguments[0].text)) == 0);
	return 0;
}

/* exec CHANNEL PROGRAM */
static long exec_program(const union argument *arguments)
{
	return execl(arguments[1].text, arguments[1].text, arguments[0].text, NULL);
}

static int serve(void *channel)
{
	static const struct step steps[] = {
		{ .name = "read_pages", .run = read_pages },
		{ .name = "write_pages", .run = write_pages },
		{ .name = "split", .run = split },
		{ .name = "fork", .run = fork_child },
		{ .name = "vfork", .run = vfork_child },
		{ .name = "thread", .run = start_thread },
		{ .name = "exec", .run = exec_program },
		SYSTEM_CALL_STEP(brk),
		SYSTEM_CALL_STEP(close),
		SYSTEM_CALL_STEP(fcntl),
		SYSTEM_CALL_STEP(fsync),
		SYSTEM_CALL_STEP(ftruncate),
		SYSTEM_CALL_STEP(io_destroy),
		SYSTEM_CALL_STEP(io_setup),
		SYSTEM_CALL_STEP(ioctl),
		SYSTEM_CALL_STEP(madvise),
		SYSTEM_CALL_STEP(memfd_create),
		SYSTEM_CALL_STEP(mlock),
		SYSTEM_CALL_STEP(mmap),
		SYSTEM_CALL_STEP(mprotect),
		SYSTEM_CALL_STEP(mremap),
		SYSTEM_CALL_STEP(munmap),
		SYSTEM_CALL_STEP(openat),
		SYSTEM_CALL_STEP(prctl),
		SYSTEM_CALL_STEP(pread64),
		SYSTEM_CALL_STEP(pwrite64),
		SYSTEM_CALL_STEP(remap_file_pages),
		SYSTEM_CALL_STEP(userfaultfd),
		SYSTEM_CALL_STEP(wait4),
		{ 0 },
	};

	serve_steps(channel, steps);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	return serve(argv[1]);
}
