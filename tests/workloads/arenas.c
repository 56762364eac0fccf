/*
 * Usage: arenas CHANNEL
 *
 * Threads that each fill a glibc arena with small blocks and free nearly all of them, so that the
 * heap is flat while the resident size stays high.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support/steps.h"

#define BLOCK_BYTES 1024
#define KEPT_ONE_IN 64
#define MAX_ARENAS 64

struct block {
	struct block *next;
};

struct job {
	long bytes;
	pthread_barrier_t done;
};

__attribute__((noinline)) static struct block *allocate_blocks(long bytes)
{
	struct block *newest = NULL;

	for (long done = 0; done < bytes; done += BLOCK_BYTES) {
		struct block *block = malloc(BLOCK_BYTES);

		REQUIRE(block);
		memset(block, 1, BLOCK_BYTES);
		block->next = newest;
		newest = block;
	}
	return newest;
}

/* The thread stays, or the next one would be given its arena. */
static void *fragment(void *argument)
{
	struct job *job = argument;
	struct block *block = allocate_blocks(job->bytes);

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): some blocks are meant to stay */
	for (long count = 0; block; count++) {
		struct block *next = block->next;

		if (count % KEPT_ONE_IN)
			free(block);
		block = next;
	}
	pthread_barrier_wait(&job->done);
	pause();
	return NULL;
}

/* fill THREADS BYTES_EACH */
static long fill(const union argument *arguments)
{
	static struct job job;
	pthread_t thread;

	job.bytes = arguments[1].number;
	REQUIRE(pthread_barrier_init(&job.done, NULL, arguments[0].number + 1) == 0);
	for (long i = 0; i < arguments[0].number; i++)
		REQUIRE(pthread_create(&thread, NULL, fragment, &job) == 0);
	pthread_barrier_wait(&job.done);
	return 0;
}

static long trim(const union argument *arguments)
{
	(void)arguments;
	return malloc_trim(0);
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ .name = "fill", .run = fill },
		{ .name = "trim", .run = trim },
		{ 0 },
	};

	REQUIRE(argc == 2);
	REQUIRE(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
	/* The default follows the number of processors. */
	REQUIRE(mallopt(M_ARENA_MAX, MAX_ARENAS));
	serve_steps(argv[1], steps);
}
