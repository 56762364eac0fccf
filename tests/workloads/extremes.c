/* Workloads that upset estimates and fill tables. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/steps.h"

#define PAGE ((long)getpagesize())
#define SLOW_FAULT_US 2000
#define PATH_BITS 17

static inline __attribute__((always_inline)) char *map(long size)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(start != MAP_FAILED);
	return start;
}

static void touch(char *start, long pages)
{
	madvise(start, pages * PAGE, MADV_NOHUGEPAGE);
	for (long page = 0; page < pages; page++)
		((volatile char *)start)[page * PAGE] = 1;
}

static void *answer_slowly(void *descriptor)
{
	char *source = map(PAGE);

	for (struct uffd_msg asked; read(*(int *)descriptor, &asked, sizeof(asked)) > 0;) {
		struct uffdio_copy copy = { .dst = asked.arg.pagefault.address & -PAGE,
					    .src = (unsigned long)source,
					    .len = PAGE };

		usleep(SLOW_FAULT_US);
		REQUIRE(ioctl(*(int *)descriptor, UFFDIO_COPY, &copy) == 0);
	}
	return NULL;
}

/* Takes the numbers of slow faults and of the fast ones that follow. */
static long slow_then_fast(const union argument *arguments)
{
	static int descriptor;
	long slow = arguments[0].number, fast = arguments[1].number;
	char *start = map((slow + fast) * PAGE);
	struct uffdio_register watched = { .range = { (unsigned long)start, slow * PAGE },
					   .mode = UFFDIO_REGISTER_MODE_MISSING };
	pthread_t answerer;

	descriptor = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
	REQUIRE(ioctl(descriptor, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) == 0);
	REQUIRE(ioctl(descriptor, UFFDIO_REGISTER, &watched) == 0);
	REQUIRE(pthread_create(&answerer, NULL, answer_slowly, &descriptor) == 0);
	touch(start, slow + fast);
	return 0;
}

/* NOLINTBEGIN(misc-no-recursion): each number takes a path of its own through these */
static long descend(long path, int depth);

SEPARATE static long go_left(long path, int depth)
{
	return descend(path, depth) + 1;
}

SEPARATE static long go_right(long path, int depth)
{
	return descend(path, depth) + 2;
}

static long descend(long path, int depth)
{
	if (depth == PATH_BITS)
		return munmap(map(PAGE), PAGE);
	return (path >> depth & 1 ? go_right : go_left)(path, depth + 1);
}
/* NOLINTEND(misc-no-recursion) */

/* Maps a page for a moment from each of the stacks in a range of numbers. */
static long wander(const union argument *arguments)
{
	for (long path = arguments[0].number; path < arguments[1].number; path++)
		descend(path, 0);
	return 0;
}

SEPARATE static long leak(const union argument *arguments)
{
	return memset(map(arguments[0].number), 1, arguments[0].number) != NULL;
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ "slow_then_fast", slow_then_fast, 0 },
		{ "wander", wander, 0 },
		{ "leak", leak, 0 },
		{ 0 },
	};

	REQUIRE(argc == 2);
	serve_steps(argv[1], steps);
}
