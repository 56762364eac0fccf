/*
 * Usage: hog CHANNEL
 *
 * Takes memory in two functions that a stack tells apart.
 */
#include <string.h>
#include <sys/mman.h>

#include "support/steps.h"

#define BLOCK_SIZE (1L << 20)

__attribute__((always_inline)) static inline void take_block(void)
{
	char *block =
		mmap(NULL, BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(block != MAP_FAILED);
	memset(block, 1, BLOCK_SIZE);
}

/* fill_cache BYTES */
static long fill_cache(const union argument *arguments)
{
	for (long taken = 0; taken < arguments[0].number; taken += BLOCK_SIZE)
		take_block();
	return 0;
}

/* leak_sessions: never answers. */
static long leak_sessions(const union argument *arguments)
{
	while (!arguments[0].number)
		take_block();
	return 0;
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ .name = "fill_cache", .run = fill_cache },
		{ .name = "leak_sessions", .run = leak_sessions },
		{ 0 },
	};

	REQUIRE(argc == 2);
	serve_steps(argv[1], steps);
}
