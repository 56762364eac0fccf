/* Fills a large buffer, frees the end of it lazily, and then uses only its start, without end. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/steps.h"

#define MIB (1L << 20)
#define STRIDE 1024

SEPARATE static char *fill_buffer(long size)
{
	char *space = mmap(NULL, size + 4 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *buffer = space + 2 * MIB - (unsigned long)space % (2 * MIB);

	REQUIRE(space != MAP_FAILED && mprotect(buffer, size, PROT_READ | PROT_WRITE) == 0);
	madvise(buffer, size, MADV_NOHUGEPAGE);
	return memset(buffer, 1, size);
}

static long mebibytes(const char *text)
{
	return strtol(text, NULL, 10) * MIB;
}

/* An emulator's TLB has no bound, so only a flush makes it set the Accessed bits again. */
static void flush_tlb(char *start, long size)
{
	REQUIRE(mprotect(start, size, PROT_READ) == 0);
	REQUIRE(mprotect(start, size, PROT_READ | PROT_WRITE) == 0);
}

/* Usage: hot_spot MIB HOT-MIB LAZY-MIB [flush] */
int main(int argc, char **argv)
{
	REQUIRE(argc >= 4);

	long size = mebibytes(argv[1]), hot = mebibytes(argv[2]), lazy = mebibytes(argv[3]);
	char *buffer = fill_buffer(size);
	char *scratch = argc > 4 ? fill_buffer(MIB) : NULL;

	REQUIRE(madvise(buffer + size - lazy, lazy, MADV_FREE) == 0);
	printf("%p\n", (void *)buffer);
	fflush(stdout);
	for (;;) {
		for (long at = 0; at < hot; at += STRIDE)
			((volatile char *)buffer)[at]++;
		if (scratch)
			flush_tlb(scratch, MIB);
	}
}
