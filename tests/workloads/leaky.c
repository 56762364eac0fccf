/*
 * Serves requests from a cache, and ends. With "leak", each request also forgets a buffer. With
 * "spike", it needs much memory for a moment.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/steps.h"

#define KIB 1024L
#define REQUESTS 32

static inline __attribute__((always_inline)) char *touched(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(memory != MAP_FAILED);
	for (size_t at = 0; at < size; at += 4 * KIB)
		((volatile char *)memory)[at] = 1;
	return memory;
}

static __attribute__((noinline)) void fill_cache(void)
{
	touched(16 * KIB * KIB);
}

static __attribute__((noinline)) void use_scratch(void)
{
	REQUIRE(munmap(touched(128 * KIB), 128 * KIB) == 0);
}

static __attribute__((noinline)) void forget_buffer(void)
{
	touched(256 * KIB);
}

static __attribute__((noinline)) void sort_in_memory(void)
{
	REQUIRE(munmap(touched(24 * KIB * KIB), 24 * KIB * KIB) == 0);
}

int main(int argc, char **argv)
{
	const char *flaw = argc > 1 ? argv[1] : "";

	fill_cache();
	if (strcmp(flaw, "spike") == 0)
		sort_in_memory();
	for (int request = 0; request < REQUESTS; request++) {
		use_scratch();
		if (strcmp(flaw, "leak") == 0)
			forget_buffer();
	}
	return EXIT_SUCCESS;
}
