/*
 * Usage: call_chain CHANNEL
 *
 * Allocates through main > a > b > malloc > memset, built as distributions build their programs.
 */
/* build: -O2 -fomit-frame-pointer -g0 */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "support/steps.h"

#define OWN_MAPPING_BYTES (128 * 1024)

/* Keeps the compiler from dropping the memory, or turning the call before it into a jump. */
static char *used(char *memory)
{
	__asm__ volatile("" : "+r"(memory) : : "memory");
	return memory;
}

__attribute__((noinline)) static char *b(size_t size)
{
	char *memory = malloc(size);

	REQUIRE(memory);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see through used() */
	return used(memset(memory, 1, size));
}

__attribute__((noinline)) static char *a(size_t size)
{
	return used(b(size));
}

/* keep SIZE */
static long keep(const union argument *arguments)
{
	return (long)used(a(arguments[0].number));
}

/* borrow SIZE: gives the memory back at once. */
static long borrow(const union argument *arguments)
{
	free(used(a(arguments[0].number)));
	return 0;
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ .name = "keep", .run = keep },
		{ .name = "borrow", .run = borrow },
		{ 0 },
	};

	REQUIRE(argc == 2);
	REQUIRE(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
	/* Otherwise glibc raises the threshold at the first free(), and keeps later blocks. */
	REQUIRE(mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES));
	serve_steps(argv[1], steps);
}
