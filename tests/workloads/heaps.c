/* Plants each kind of trouble that a heap can have, for any allocator. */
/* build: -fno-builtin */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/steps.h"

#define BLOCK_BYTES 1000
#define KEY_BYTES 64
#define KEYS_FOR_EACH_KEPT 64
#define CHURN_FOR_EACH_LEAK 4
#define LEAKS_BETWEEN_PAUSES 100
#define FAMILY_BYTES 65536

/* NOLINTBEGIN(clang-analyzer-unix.Malloc, bugprone-suspicious-realloc-usage): leaks are the point
 */

/* The blocks are chained through their first words, so no table of them needs memory. */
static inline __attribute__((always_inline)) void *chained(void *next, size_t size)
{
	void **block = malloc(size);

	REQUIRE(block);
	memset(block, 1, size);
	*block = next;
	return block;
}

static void free_chain(void **block)
{
	for (void **next; block; block = next) {
		next = *block;
		free(block);
	}
}

SEPARATE static void *forget_block(void)
{
	return chained(NULL, BLOCK_BYTES);
}

SEPARATE static void *borrow_block(void *next)
{
	return chained(next, BLOCK_BYTES);
}

SEPARATE static void *keep_key(void)
{
	return chained(NULL, KEY_BYTES);
}

SEPARATE static void *borrow_key(void *next)
{
	return chained(next, KEY_BYTES);
}

/* The borrower is the first to touch each new page. */
static long leak(const union argument *arguments)
{
	for (long i = 0; i < arguments[0].number; i++) {
		for (int j = 0; j < CHURN_FOR_EACH_LEAK; j++)
			free(borrow_block(NULL));
		forget_block();
		if (i % LEAKS_BETWEEN_PAUSES == 0)
			usleep(4000);
	}
	return 0;
}

static long sieve(const union argument *arguments)
{
	void *borrowed = NULL;

	for (long i = 0; i < arguments[0].number; i++) {
		keep_key();
		for (int j = 1; j < KEYS_FOR_EACH_KEPT; j++)
			borrowed = borrow_key(borrowed);
	}
	free_chain(borrowed);
	return 0;
}

/* The last block stays, at the top of the heap. */
static long hoard(const union argument *arguments)
{
	void *borrowed = NULL;

	for (long i = 0; i < arguments[0].number; i++)
		borrowed = borrow_block(borrowed);
	forget_block();
	free_chain(borrowed);
	return 0;
}

#define BY(name, allocation)                                                                       \
	SEPARATE static void *by_##name(void)                                                      \
	{                                                                                          \
		void *block = NULL;                                                                \
		REQUIRE(allocation);                                                               \
		return block;                                                                      \
	}

BY(calloc, block = calloc(FAMILY_BYTES / 8, 8))
BY(realloc, block = realloc(malloc(100), FAMILY_BYTES))
BY(realloc_null, block = realloc(block, FAMILY_BYTES))
BY(reallocarray, block = reallocarray(malloc(100), FAMILY_BYTES / 8, 8))
BY(memalign, block = memalign(256, FAMILY_BYTES))
BY(aligned_alloc, block = aligned_alloc(256, FAMILY_BYTES))
BY(posix_memalign, posix_memalign(&block, 256, FAMILY_BYTES) == 0)

/* Each member leaves one block, and frees another. */
static long family(const union argument *arguments __attribute__((unused)))
{
	void *(*const members[])(void) = { by_calloc,        by_realloc,  by_realloc_null,
					   by_reallocarray,  by_memalign, by_aligned_alloc,
					   by_posix_memalign };

	for (size_t i = 0; i < sizeof(members) / sizeof(*members); i++) {
		free(members[i]());
		members[i]();
	}
	return FAMILY_BYTES;
}
/* NOLINTEND(clang-analyzer-unix.Malloc, bugprone-suspicious-realloc-usage) */

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ "leak", leak, 0 },
		{ "sieve", sieve, 0 },
		{ "hoard", hoard, 0 },
		{ "family", family, 0 },
		{ 0 },
	};

	REQUIRE(argc == 2);
	serve_steps(argv[1], steps);
}
