/* Things that real programs do to their code, threads and stacks, and that probes must survive. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "support/steps.h"

#define BUFFER_BYTES (8L << 20)
#define COROUTINE_STACK_BYTES 65536
#define ROUNDS 5

extern char _init[], etext[];

static ucontext_t scheduler, coroutines[2];

SEPARATE static void *fill_buffer(void)
{
	void *buffer = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	REQUIRE(buffer != MAP_FAILED);
	return memset(buffer, 1, BUFFER_BYTES);
}

static long fill(const union argument *arguments __attribute__((unused)))
{
	return fill_buffer() != NULL;
}

/* As the loaders do that put a program's code in huge pages. Breakpoints are copied too. */
static long move_code(const union argument *arguments __attribute__((unused)))
{
	uintptr_t mask = getpagesize() - 1;
	char *code = (char *)((uintptr_t)_init & ~mask);
	size_t size = ((uintptr_t)etext - (uintptr_t)code + mask) & ~mask;
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(copy != MAP_FAILED);
	REQUIRE(mprotect(memcpy(copy, code, size), size, PROT_READ | PROT_EXEC) == 0);
	REQUIRE(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
	return arguments[0].number ? fill(arguments) : 0;
}

SEPARATE static void first_task(void)
{
	REQUIRE(swapcontext(&coroutines[0], &scheduler) == 0);
}

SEPARATE static void second_task(void)
{
	REQUIRE(swapcontext(&coroutines[1], &scheduler) == 0);
}

SEPARATE static void prepare(ucontext_t *coroutine, void (*task)(void))
{
	static char stacks[2][COROUTINE_STACK_BYTES];

	REQUIRE(getcontext(coroutine) == 0);
	coroutine->uc_stack = (stack_t){ stacks[coroutine - coroutines], 0, COROUTINE_STACK_BYTES };
	coroutine->uc_link = &scheduler;
	makecontext(coroutine, task, 0);
}

SEPARATE static void resume(ucontext_t *coroutine)
{
	REQUIRE(swapcontext(&scheduler, coroutine) == 0);
}

static long take_turns(const union argument *arguments __attribute__((unused)))
{
	for (int round = 0; round < ROUNDS; round++) {
		prepare(&coroutines[0], first_task);
		prepare(&coroutines[1], second_task);
		for (int turn = 0; turn < 4; turn++)
			resume(&coroutines[turn % 2]);
	}
	return ROUNDS;
}

static void *serve(void *channel)
{
	static const struct step steps[] = {
		{ "fill", fill, 0 },
		{ "move_code", move_code, 0 },
		{ "take_turns", take_turns, 0 },
		{ 0 },
	};

	serve_steps(channel, steps);
}

/* Usage: unusual CHANNEL [headless]. A headless one serves from a thread that outlives the main. */
int main(int argc, char **argv)
{
	pthread_t server;

	REQUIRE(argc >= 2);
	if (argc == 2)
		serve(argv[1]);
	REQUIRE(pthread_create(&server, NULL, serve, argv[1]) == 0);
	pthread_exit(NULL);
}
