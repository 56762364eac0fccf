/*
 * The small workloads of scripts/bench. It answers each line "STEP N" of its input with a line that
 * gives the nanoseconds per turn, or 0.
 *
 *   touch     first touches of small pages         vmas    makes N more VMAs
 *   cycle     mmap, touch, mprotect and munmap     hold    makes N MiB resident
 *   pread     cached reads of one page             flood   N first touches in each of two threads
 *   getppid   a call that no tracer follows        worst   the slowest mmap and munmap in N ms
 *   call      calls of probed_function()           malloc  pairs of malloc and free
 *   leaf      calls of probed_leaf()               guarded calls of probed_guarded()
 *   pid       answers with its process id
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
#define BLOCK_BYTES 100
#define UNTIMED 0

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
	munmap((void *)region, REGION_PAGES * PAGE);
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

	double each_ns = per_turn(began_ns, turns);

	close(file);
	munmap(page, PAGE);
	return each_ns;
}

static double get_parent(long turns)
{
	long began_ns = now_ns();

	for (long turn = 0; turn < turns; turn++)
		syscall(SYS_getppid);
	return per_turn(began_ns, turns);
}

/* It starts with a push, which the kernel carries out without a single step. */
SEPARATE static long probed_function(const char *text)
{
	return strtol(text, NULL, 10) + (*text == '1');
}

/* It starts with a test, which is passed over for the branch after it. */
SEPARATE static long probed_guarded(const char *text)
{
	return text ? strtol(text, NULL, 10) + 1 : 0;
}

/* It has no instruction but those that have to be single-stepped. */
SEPARATE static long probed_leaf(const char *text)
{
	return *text - '0' + 1;
}

static double call_often(long (*function)(const char *), long turns)
{
	long began_ns = now_ns();

	for (long turn = 0; turn < turns; turn++)
		REQUIRE(function("1") == 2);
	return per_turn(began_ns, turns);
}

static double call(long turns)
{
	return call_often(probed_function, turns);
}

static double call_guarded(long turns)
{
	return call_often(probed_guarded, turns);
}

static double call_leaf(long turns)
{
	return call_often(probed_leaf, turns);
}

static double allocate(long turns)
{
	long began_ns = now_ns();

	for (long turn = 0; turn < turns; turn++) {
		void *volatile block = malloc(BLOCK_BYTES);

		free(block);
	}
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

static double own_pid(long unused __attribute__((unused)))
{
	return getpid();
}

static const struct loop {
	const char *name;
	double (*run)(long amount);
} loops[] = {
	{ "touch", touch },       { "cycle", cycle },
	{ "pread", read_cached }, { "getppid", get_parent },
	{ "vmas", make_vmas },    { "hold", hold },
	{ "flood", flood },       { "worst", worst_call },
	{ "call", call },         { "leaf", call_leaf },
	{ "malloc", allocate },   { "guarded", call_guarded },
	{ "pid", own_pid },       { 0 },
};

int main(void)
{
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		char *amount = line;
		const char *name = strsep(&amount, " ");
		const struct loop *loop = loops;

		while (loop->name && strcmp(loop->name, name) != 0)
			loop++;
		REQUIRE(loop->name && amount);
		printf("%.1f\n", loop->run(strtol(amount, NULL, 10)));
		fflush(stdout);
	}
	return 0;
}
