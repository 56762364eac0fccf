/* Functions of known shapes, which time themselves so that a test can check their profile. */
/* build: -ldl -fno-ipa-icf */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/steps.h"

#define PROBED __attribute__((noipa)) /* NOLINT(clang-diagnostic-unknown-attributes) */
#define NAP_US 10000
#define THREADS 4
#define CALLS_PER_THREAD 50

/* The test has these in the same order. */
enum timer {
	OUTER,
	MIDDLE,
	LEAF,
	RECURSE,
	JUMPS_NEARBY,
	JUMPS_TO_LIBRARY,
	JUMPS_TO_PROBED,
	GOES_COLD,
	TIMERS,
};

/* A probe fires between the caller's reading of the clock and the function's own. */
static long from_inside_ns[TIMERS], from_outside_ns[TIMERS];
static volatile long sink;
static jmp_buf escape;

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

#define TIMED(total, work) ((total) -= now_ns(), (work), (void)((total) += now_ns()))
#define CALL(timer, call) TIMED(from_outside_ns[timer], call)
#define BODY(timer, work) TIMED(from_inside_ns[timer], work)

PROBED static void shape_leaf(void)
{
	BODY(LEAF, usleep(NAP_US));
}

PROBED static void shape_middle(void)
{
	BODY(MIDDLE, (usleep(2 * NAP_US), CALL(LEAF, shape_leaf()), CALL(LEAF, shape_leaf())));
}

PROBED static void shape_outer(void)
{
	BODY(OUTER, (CALL(MIDDLE, shape_middle()), usleep(3 * NAP_US)));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
PROBED static void shape_recurse(long depth, int is_outermost)
{
	long began_ns = now_ns();

	usleep(NAP_US);
	if (depth > 1)
		shape_recurse(depth - 1, 0);
	from_inside_ns[RECURSE] += is_outermost ? now_ns() - began_ns : 0;
}

PROBED static void unprobed_nap(enum timer timer)
{
	BODY(timer, usleep(NAP_US));
}

PROBED static void shape_jumps_nearby(void)
{
	unprobed_nap(JUMPS_NEARBY);
}

PROBED static void shape_jumps_to_library(void)
{
	from_inside_ns[JUMPS_TO_LIBRARY] += NAP_US * 1000L;
	usleep(NAP_US);
}

PROBED static void shape_jumped_to(void)
{
	BODY(JUMPS_TO_PROBED, usleep(NAP_US));
}

PROBED static void shape_jumps_to_probed(void)
{
	shape_jumped_to();
}

PROBED __attribute__((cold)) static void rarely(void)
{
	unprobed_nap(GOES_COLD);
}

PROBED static long shape_goes_cold(long rare)
{
	if (!rare)
		return sink;
	rarely();
	return sink * rare + 1;
}

PROBED static long shape_switches(long choice)
{
	switch (choice) {
	case 0:
		return sink + 3;
	case 1:
		return sink * 5;
	case 2:
		return sink - 7;
	case 3:
		return sink ^ 11;
	case 4:
		return sink << 2;
	default:
		return 0;
	}
}

/* Its first instruction is the head of its loop. */
PROBED static void shape_loops(volatile long *left)
{
	while (--*left)
		;
}

PROBED static void shape_escapes(void)
{
	longjmp(escape, 1);
}

PROBED static void shape_catches(void)
{
	if (!setjmp(escape))
		shape_escapes();
}

PROBED static void shape_works(const char *path, long pages)
{
	long page = getpagesize();
	char *memory = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int file = open(path, O_RDONLY);

	for (long i = 0; i < pages; i++)
		memory[i * page] = 1;
	REQUIRE(pread(file, memory, page, 0) == page);
	REQUIRE(munmap(memory, pages * page) == 0 && close(file) == 0);
}

PROBED static void shape_threaded(void)
{
	sink++;
}

PROBED static void often(void)
{
	sink++;
}

/* Never called. To a decoder, its data would be a return instruction. */
#if defined(__x86_64__)
__asm__(".text\n.type shape_keeps_data, @function\nshape_keeps_data: movzbl 1f(%rip), %eax\nret\n"
	"1: .byte 0xc3\n.size shape_keeps_data, . - shape_keeps_data");
#else
__asm__(".text\n.type shape_keeps_data, %function\nshape_keeps_data: ldr w0, 1f\nret\n"
	"1: .word 0xd65f03c0\n.size shape_keeps_data, . - shape_keeps_data");
#endif

static void *call_from_thread(void *unused)
{
	for (int i = 0; i < CALLS_PER_THREAD; i++)
		shape_threaded();
	return unused;
}

static long run_shapes(const union argument *arguments)
{
	pthread_t threads[THREADS];

	for (int round = 0; round < 2; round++) {
		CALL(OUTER, shape_outer());
		CALL(RECURSE, shape_recurse(4, 1));
		CALL(JUMPS_NEARBY, shape_jumps_nearby());
		CALL(JUMPS_TO_LIBRARY, shape_jumps_to_library());
		CALL(JUMPS_TO_PROBED, shape_jumps_to_probed());
		CALL(GOES_COLD, shape_goes_cold(round));
		shape_loops(&(long){ 10 });
		shape_catches();
	}
	for (long choice = 0; choice < 6; choice++)
		shape_switches(choice);
	shape_works(arguments[0].text, arguments[1].number);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(pthread_create(&threads[i], NULL, call_from_thread, NULL) == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

static long from_inside(const union argument *arguments)
{
	return from_inside_ns[arguments[0].number];
}

static long from_outside(const union argument *arguments)
{
	return from_outside_ns[arguments[0].number];
}

static long call_often(const union argument *arguments)
{
	for (long i = 0; i < arguments[0].number; i++)
		often();
	return 0;
}

static long call_in_child(const union argument *arguments)
{
	int status = 0;
	pid_t child = fork();

	if (child == 0)
		_exit((int)call_often(arguments));
	REQUIRE(waitpid(child, &status, (int)arguments[1].number) == child);
	return status;
}

/* Loads a library, and at once calls its function of a long, a number of times. */
static long call_library(const union argument *arguments)
{
	void *library = dlopen(arguments[0].text, RTLD_NOW);
	long (*function)(long) = library ? dlsym(library, arguments[1].text) : NULL;
	long result = 0;

	REQUIRE(function);
	for (long i = 0; i < arguments[2].number; i++)
		result += function(i);
	dlclose(library);
	return result;
}

static long open_library(const union argument *arguments)
{
	return !dlopen(arguments[0].text, RTLD_NOW);
}

static long read_often(const union argument *arguments)
{
	int file = open("/dev/zero", O_RDONLY);
	char byte;

	for (long i = 0; i < arguments[0].number; i++)
		REQUIRE(pread(file, &byte, 1, 0) == 1);
	return close(file);
}

static long run_again(const union argument *arguments)
{
	return execl(arguments[0].text, arguments[0].text, arguments[1].text, NULL);
}

int main(int count, char **arguments)
{
	static const struct step steps[] = {
		{ "shapes", .run = run_shapes },
		{ "inside", .run = from_inside },
		{ "outside", .run = from_outside },
		{ "often", .run = call_often },
		{ "child", .run = call_in_child },
		{ "library", .run = call_library },
		{ "read", .run = read_often },
		{ "exec", .run = run_again },
		{ "open", .run = open_library },
		SYSTEM_CALL_STEP(openat),
		SYSTEM_CALL_STEP(ioctl),
		{ 0 },
	};

	REQUIRE(count == 2);
	often();
	serve_steps(arguments[1], steps);
}
