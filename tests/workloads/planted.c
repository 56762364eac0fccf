/* Usage: planted KIND [FILE]. Each kind of finding has a function here that is its cause. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/steps.h"

#define MIB (1L << 20)
#define PAGE ((long)getpagesize())
#define INLINED static inline __attribute__((always_inline))

INLINED char *map(long size, int advice)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(start != MAP_FAILED && madvise(start, size, advice) == 0);
	return start;
}

INLINED char *touch(char *start, long size, long stride)
{
	for (long at = 0; at < size; at += stride)
		((volatile char *)start)[at]++;
	return start;
}

INLINED char *fill(long size)
{
	return touch(map(size, MADV_NOHUGEPAGE), size, PAGE);
}

/* From the end, which no readahead takes for a stream. */
INLINED void read_backwards(const char *path, int advice, long stride)
{
	int file = open(path, O_RDONLY);
	long size = lseek(file, 0, SEEK_END);
	char *start = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);

	REQUIRE(start != MAP_FAILED && madvise(start, size, advice) == 0);
	for (long at = size - PAGE; at >= 0; at -= stride)
		(void)((volatile char *)start)[at];
}

SEPARATE static void hold_briefly(const char *path __attribute__((unused)))
{
	char *buffer = fill(160 * MIB);

	usleep(50000);
	REQUIRE(munmap(buffer, 160 * MIB) == 0);
}

SEPARATE static void add_to_cache(const char *path __attribute__((unused)))
{
	for (int turn = 0; turn < 100; turn++) {
		fill(MIB / 8);
		REQUIRE(usleep(30000) == 0);
	}
}

/* The allocator's way: the pages go back, and the mapping stays. */
SEPARATE static void reuse_scratch(const char *path __attribute__((unused)))
{
	char *scratch = map(4 * MIB, MADV_NOHUGEPAGE);

	for (int turn = 0; turn < 20; turn++)
		REQUIRE(madvise(touch(scratch, 4 * MIB, PAGE), 4 * MIB, MADV_DONTNEED) == 0);
}

SEPARATE static void rewrite_in_child(const char *path __attribute__((unused)))
{
	char *table = fill(32 * MIB);

	if (fork() == 0) {
		touch(table, 32 * MIB, PAGE);
		_exit(EXIT_SUCCESS);
	}
	REQUIRE(wait(NULL) > 0);
}

SEPARATE static void touch_sparsely(const char *path __attribute__((unused)))
{
	touch(map(128 * MIB, MADV_HUGEPAGE), 128 * MIB, 2 * MIB);
}

SEPARATE static void fill_table(const char *path __attribute__((unused)))
{
	fill(272 * MIB);
}

SEPARATE static void add_guards(const char *path __attribute__((unused)))
{
	char *start = map(12000 * PAGE, MADV_NORMAL);

	for (long page = 1; page < 12000; page += 2)
		REQUIRE(mprotect(start + page * PAGE, PAGE, PROT_NONE) == 0);
}

SEPARATE static void wait_for_disk(const char *path)
{
	read_backwards(path, MADV_RANDOM, 2 * PAGE);
}

SEPARATE static void look_up_rows(const char *path)
{
	read_backwards(path, MADV_NORMAL, MIB / 4);
}

SEPARATE static void write_journal(const char *path)
{
	int file = open(path, O_WRONLY);
	const char *block = fill(MIB);

	for (int turn = 0; turn < 48; turn++)
		REQUIRE(pwrite(file, block, MIB, 0) == MIB);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *kind;
		void (*cause)(const char *path);
	} plants[] = {
		{ "peak", hold_briefly },         { "growth", add_to_cache },
		{ "refault", reuse_scratch },     { "copy_on_write", rewrite_in_child },
		{ "huge_bloat", touch_sparsely }, { "huge_gain", fill_table },
		{ "map_limit", add_guards },      { "fault_stalls", wait_for_disk },
		{ "readahead", look_up_rows },    { "busy_file", write_journal },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(plants) / sizeof(*plants); i++)
		if (strcmp(plants[i].kind, argv[1]) == 0) {
			plants[i].cause(argv[2]);
			return EXIT_SUCCESS;
		}
	return EXIT_FAILURE;
}
