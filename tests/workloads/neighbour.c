/*
 * Usage: neighbour
 *
 * Keeps every CPU in system calls, and has them preempted there a few hundred times a second by
 * a thread that takes a fault.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "support/steps.h"

static void *interrupt_often(void *unused)
{
	volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(page != MAP_FAILED);
	/* A real-time thread preempts at once, even where others would wait for a tick. */
	REQUIRE(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) == 0);
	while (nanosleep(&(struct timespec){ .tv_nsec = 3000000 }, NULL) == 0) {
		*page = 1;
		madvise((void *)page, 1, MADV_DONTNEED);
	}
	return unused;
}

static void *call_for_ever(void *unused)
{
	while (close(-1))
		;
	return unused;
}

int main(void)
{
	pthread_t thread;

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		cpu_set_t only = { 0 };

		CPU_SET(cpu, &only);
		REQUIRE(sched_setaffinity(0, sizeof(only), &only) == 0);
		REQUIRE(pthread_create(&thread, NULL, interrupt_often, NULL) == 0);
		REQUIRE(pthread_create(&thread, NULL, call_for_ever, NULL) == 0);
	}
	pause();
}
