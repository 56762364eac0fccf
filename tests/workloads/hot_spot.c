/* Fills a large buffer, frees the end of it lazily, and then uses only its start, without end. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/steps.h"

#define MIB (1L << 20)
#define STRIDE 1024

static __attribute__((noipa)) char *fill_buffer(long size)
{
	char *space = mmap(NULL, size + 4 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *buffer = space + 2 * MIB - (unsigned long)space % (2 * MIB);

	REQUIRE(space != MAP_FAILED && mprotect(buffer, size, PROT_READ | PROT_WRITE) == 0);
	madvise(buffer, size, MADV_NOHUGEPAGE);
	return memset(buffer, 1, size);
}

/* Usage: hot_spot MIB HOT-MIB LAZY-MIB */
int main(int argc, char **argv)
{
	REQUIRE(argc == 4);

	long size = atol(argv[1]) * MIB, hot = atol(argv[2]) * MIB, lazy = atol(argv[3]) * MIB;
	volatile char *buffer = fill_buffer(size);

	REQUIRE(madvise((char *)buffer + size - lazy, lazy, MADV_FREE) == 0);
	printf("%p\n", (void *)buffer);
	fflush(stdout);
	for (;;)
		for (long at = 0; at < hot; at += STRIDE)
			buffer[at]++;
}
