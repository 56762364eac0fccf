/*
 * Usage: loops [STEP AMOUNT]...
 *
 * The small workloads of scripts/bench. Each timed step prints its name and nanoseconds per turn.
 *
 *   touch N     first touches of small pages     vmas N     makes N more VMAs, untimed
 *   cycle N     mmap, touch, mprotect, munmap    hold N     makes N MiB resident, untimed
 *   pread N     cached reads of one page         pause N    sleeps N ms, untimed
 *   getppid N   a call that no tracer follows    ready 0    prints a line and waits for one
 *   worst N     the slowest mmap and munmap, until N ms have passed
 *   flood N     N first touches in each of two threads at once, untimed
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "support/steps.h"

#define PAGE ((long)getpagesize())
#define REGION_PAGES 16384L
#define NS_PER_MS 1000000L
#define UNTIMED (-1.0)

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static double per_turn(long began_ns, long turns)
{
	return (double)(now_ns() - began_ns) / (double)turns;
}

static char *map_pages(long pages)
{
	char *start = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	REQUIRE(start != MAP_FAILED);
	return start;
}

static char *map_small_pages(long pages)
{
	char *start = map_pages(pages);

	madvise(start, pages * PAGE, MADV_NOHUGEPAGE);
	return start;
}

static double touch(long turns)
{
	volatile char *region = map_small_pages(REGION_PAGES);
	long page_size = PAGE;
	long spent_ns = 0;
	long done = 0;

	for (; done < turns; done += REGION_PAGES) {
		long began_ns = now_ns();

		for (long page = 0; page < REGION_PAGES; page++)
			region[page * page_size] = 1;
		spent_ns += now_ns() - began_ns;
		/* A new mapping, so that no touch is a refault. */
		munmap((void *)region, REGION_PAGES * PAGE);
		region = map_small_pages(REGION_PAGES);
	}
	return (double)spent_ns / (double)done;
}

static double cycle(long turns)
{
	long began_ns = now_ns();

	for (long turn = 0; turn < turns; turn++) {
		char *page = map_pages(1);

		*(volatile char *)page = 1;
		mprotect(page, PAGE, PROT_READ);
		munmap(page, PAGE);
	}
	return per_turn(began_ns, turns);
}

static double read_cached(long turns)
{
	char *page = map_pages(1);
	char path[] = "/var/tmp/loops.XXXXXX";
	int file = mkstemp(path);

	REQUIRE(file >= 0 && unlink(path) == 0 && write(file, page, PAGE) == PAGE);

	long began_ns = now_ns();

	for (long turn = 0; turn < turns; turn++)
		REQUIRE(pread(file, page, PAGE, 0) == PAGE);
	return per_turn(began_ns, turns);
}

static double get_parent(long turns)
{
	long began_ns = now_ns();

	for (long turn = 0; turn < turns; turn++)
		syscall(SYS_getppid);
	return per_turn(began_ns, turns);
}

static double worst_call(long duration_ms)
{
	long end_ns = now_ns() + duration_ms * NS_PER_MS;
	long worst_ns = 0;

	for (long began_ns; (began_ns = now_ns()) < end_ns; usleep(100)) {
		munmap(map_pages(1), PAGE);

		long spent_ns = now_ns() - began_ns;

		worst_ns = spent_ns > worst_ns ? spent_ns : worst_ns;
	}
	return (double)worst_ns;
}

static void *touch_in_thread(void *turns)
{
	touch(*(const long *)turns);
	return NULL;
}

static double flood(long turns)
{
	pthread_t other;

	REQUIRE(pthread_create(&other, NULL, touch_in_thread, &turns) == 0);
	touch(turns);
	pthread_join(other, NULL);
	return UNTIMED;
}

static double make_vmas(long count)
{
	char *region = map_pages(count + 1);

	for (long page = 1; page < count; page += 2)
		REQUIRE(mprotect(region + page * PAGE, PAGE, PROT_READ) == 0);
	return UNTIMED;
}

static double hold(long mebibytes)
{
	long pages = (mebibytes << 20) / PAGE;

	REQUIRE(madvise(map_small_pages(pages), pages * PAGE, MADV_POPULATE_WRITE) == 0);
	return UNTIMED;
}

static double pause_for(long duration_ms)
{
	nanosleep(&(struct timespec){ duration_ms / 1000, duration_ms % 1000 * NS_PER_MS }, NULL);
	return UNTIMED;
}

static double await_line(long unused)
{
	(void)unused;
	puts("ready");
	fflush(stdout);
	for (int c; (c = getchar()) != '\n';)
		if (c == EOF)
			exit(0);
	return UNTIMED;
}

static const struct loop {
	const char *name;
	double (*run)(long amount);
} loops[] = {
	{ "touch", touch },
	{ "cycle", cycle },
	{ "pread", read_cached },
	{ "getppid", get_parent },
	{ "worst", worst_call },
	{ "flood", flood },
	{ "vmas", make_vmas },
	{ "hold", hold },
	{ "pause", pause_for },
	{ "ready", await_line },
	{ 0 },
};

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		const struct loop *loop = loops;

		while (loop->name && strcmp(loop->name, argv[i]) != 0)
			loop++;
		REQUIRE(loop->name);

		double figure = loop->run(strtol(argv[i + 1], NULL, 10));

		if (figure != UNTIMED)
			printf("%s %.1f\n", loop->name, figure);
	}
	return 0;
}
