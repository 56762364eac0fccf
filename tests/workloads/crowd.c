/*
 * Usage: crowd CHANNEL
 *
 * Makes threads and processes in numbers and in unusual ways.
 */
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/steps.h"

#define STACK_BYTES (128 * 1024L)

static pthread_barrier_t all_started;

static int map_and_touch(void *pages)
{
	long size = (long)pages * getpagesize();
	char *start = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(start != MAP_FAILED);
	for (long offset = 0; offset < size; offset += getpagesize())
		((volatile char *)start)[offset] = 1;
	return 0;
}

static void *work_then_sleep(void *unused)
{
	map_and_touch((void *)1);
	pthread_barrier_wait(&all_started);
	pause();
	return unused;
}

/* threads COUNT: they stay. */
static long start_threads(const union argument *arguments)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_barrier_init(&all_started, NULL, arguments[0].number + 1);
	for (long i = 0; i < arguments[0].number; i++)
		REQUIRE(pthread_create(&thread, &attributes, work_then_sleep, NULL) == 0);
	pthread_barrier_wait(&all_started);
	return 0;
}

/* child PAGES [PID]: touches that many and exits. Answers with its pid. */
static long run_child(const union argument *arguments)
{
	pid_t wanted = (pid_t)arguments[1].number;
	struct clone_args how = { .exit_signal = SIGCHLD,
				  .set_tid = wanted ? (uintptr_t)&wanted : 0,
				  .set_tid_size = wanted != 0 };
	long child = syscall(SYS_clone3, &how, sizeof(how));

	if (child == 0)
		_exit(map_and_touch(arguments[0].address));
	return child < 0 ? -1 : waitpid((pid_t)child, NULL, 0);
}

/* children COUNT: one after another. Answers with the faults of all children so far. */
static long run_children(const union argument *arguments)
{
	struct rusage usage;

	for (long i = 0; i < arguments[0].number; i++)
		REQUIRE(run_child((union argument[2]){ { .number = 1 } }) > 0);
	getrusage(RUSAGE_CHILDREN, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

/* sharer PAGES: another process that touches that many in this address space, and exits. */
static long run_sharer(const union argument *arguments)
{
	char stack[STACK_BYTES];
	pid_t child = clone(map_and_touch, stack + sizeof(stack), CLONE_VM | SIGCHLD,
			    arguments[0].address);

	return child < 0 ? -1 : waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ .name = "threads", .run = start_threads },
		{ .name = "child", .run = run_child },
		{ .name = "children", .run = run_children },
		{ .name = "sharer", .run = run_sharer },
		{ 0 },
	};

	REQUIRE(argc == 2);
	serve_steps(argv[1], steps);
}
