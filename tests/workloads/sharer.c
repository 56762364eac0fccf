/*
 * Usage: sharer CHANNEL FILE
 *
 * The process of exmap's known answers: it has arrays that it reads, writes or leaves alone, and
 * reads all of a shared file. Tests build it in other ways too.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/steps.h"

#define ARRAY_BYTES 409600
#define PAGE_ALIGNED __attribute__((aligned(4096)))

volatile char read_array[ARRAY_BYTES] PAGE_ALIGNED = { 1 };
volatile char written_array[ARRAY_BYTES] PAGE_ALIGNED = { 1 };
volatile char half_array[ARRAY_BYTES] PAGE_ALIGNED;
/* Reading it maps the zero page. */
volatile char zero_array[ARRAY_BYTES] PAGE_ALIGNED;
/* Only its first byte is written, and it ends 100 bytes into its second page. */
volatile char ragged_array[4096 + 100] PAGE_ALIGNED;
volatile char small_array[100] PAGE_ALIGNED;

static void read_all(const volatile char *bytes, long size)
{
	for (long i = 0; i < size; i += 4096)
		(void)bytes[i];
}

static void write_all(volatile char *bytes, long size)
{
	for (long i = 0; i < size; i += 4096)
		bytes[i] = 2;
}

int main(int argc, char **argv)
{
	static const struct step no_steps[] = { { 0 } };

	REQUIRE(argc == 3);

	int file = open(argv[2], O_RDONLY);
	long size = lseek(file, 0, SEEK_END);
	const char *shared = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);

	REQUIRE(shared != MAP_FAILED);
	read_all(shared, size);
	read_all(read_array, ARRAY_BYTES);
	read_all(zero_array, ARRAY_BYTES);
	write_all(written_array, ARRAY_BYTES);
	write_all(half_array, ARRAY_BYTES / 2);
	write_all(ragged_array, 1);
	write_all(small_array, 1);
	serve_steps(argv[1], no_steps);
}
