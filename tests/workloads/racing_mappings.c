/*
 * Usage: racing_mappings CHANNEL SEED
 *
 * Four threads change one address space at random and at once, a round at a time. Most calls go
 * to a shared arena, where they overlap, and often fail halfway across a hole that another made.
 * The seed fixes each thread's choices; the scheduler picks the order.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/steps.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define PICK(array) ((array)[below(COUNT(array))])

#define THREADS 4
/* Far from where the kernel places mappings, so that nothing of libc's lands in a hole. */
#define ARENA ((char *)0x1000000000)
#define ARENA_PAGES 2048 /* some hundreds of VMAs: a maple tree of three levels */
#define HOT_PAGES 48     /* half of a round's calls go to one spot of this size */
#define MAX_PAGES 16
#define FILE_PAGES 64
#define HEAP_PAGES 64
#define GROWTH_PAGES 1024
#define LANE_PAGES (4 * GROWTH_PAGES)
#define MAX_FILES 16

static long page;
static int files[MAX_FILES], file_count;
static int segment;
static char *heap, *stack_end;
static long hot_page, calls_per_round;
static pthread_barrier_t barrier;

static __thread unsigned short seed[3];
static __thread sigjmp_buf bad_touch;
static __thread char *attached, *placed, *lane_end;
static __thread long placed_length, stack_depth, lane_depth;

static long below(long bound)
{
	return nrand48(seed) % bound;
}

static char *any_address(void)
{
	return ARENA + page * (below(2) ? hot_page + below(HOT_PAGES) : below(ARENA_PAGES));
}

/* Not always a whole number of pages. */
static long any_length(void)
{
	return page * (1 + below(1 + below(MAX_PAGES))) - (below(4) ? 0 : below(page));
}

static int any_protection(void)
{
	return below(2) ? PROT_READ | PROT_WRITE : (int)below(8);
}

static bool map_anonymous(void)
{
	static const int kinds[] = {
		MAP_PRIVATE | MAP_FIXED,
		MAP_PRIVATE | MAP_FIXED | MAP_POPULATE,
		MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
		MAP_PRIVATE | MAP_FIXED | MAP_LOCKED,
		MAP_PRIVATE | MAP_FIXED | MAP_STACK,
		MAP_PRIVATE | MAP_FIXED_NOREPLACE,
		MAP_SHARED | MAP_FIXED,
	};

	return mmap(any_address(), any_length(), any_protection(), PICK(kinds) | MAP_ANONYMOUS, -1,
		    0) != MAP_FAILED;
}

static bool map_file(void)
{
	static const int kinds[] = { MAP_PRIVATE, MAP_SHARED, MAP_PRIVATE | MAP_POPULATE };
	char *address = any_address();
	/* Offsets that follow the address let neighbours merge. */
	long first_page = below(2) ? (address - ARENA) / page % FILE_PAGES : below(FILE_PAGES);

	return mmap(address, any_length(), any_protection(), PICK(kinds) | MAP_FIXED,
		    files[below(file_count)], first_page * page) != MAP_FAILED;
}

/* Keeps one mapping at an address of the kernel's choice. */
static bool keep(char *address, long length)
{
	if (address == MAP_FAILED)
		return false;
	if (placed)
		munmap(placed, placed_length);
	placed = address;
	placed_length = length;
	return true;
}

static bool map_anywhere(void)
{
	long length = any_length();

	return keep(mmap(NULL, length, any_protection(), MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		    length);
}

static bool unmap(void)
{
	return munmap(any_address(), any_length()) == 0;
}

static bool protect(void)
{
	return mprotect(any_address(), any_length(), any_protection()) == 0;
}

static bool resize(void)
{
	return mremap(any_address(), any_length(), any_length(), 0) != MAP_FAILED;
}

static bool move(void)
{
	return mremap(any_address(), any_length(), any_length(), MREMAP_MAYMOVE | MREMAP_FIXED,
		      any_address()) != MAP_FAILED;
}

static bool move_and_leave(void)
{
	long length = any_length();

	return keep(mremap(any_address(), length, length, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL),
		    length);
}

static bool duplicate_shared(void)
{
	return mremap(any_address(), 0, any_length(), MREMAP_MAYMOVE | MREMAP_FIXED,
		      any_address()) != MAP_FAILED;
}

static bool advise(void)
{
	static const int advice[] = {
		MADV_NORMAL,   MADV_RANDOM,     MADV_SEQUENTIAL,    MADV_DONTFORK,
		MADV_DOFORK,   MADV_DONTDUMP,   MADV_DODUMP,        MADV_WIPEONFORK,
		MADV_HUGEPAGE, MADV_NOHUGEPAGE, MADV_KEEPONFORK,    MADV_DONTNEED,
		MADV_FREE,     MADV_REMOVE,     MADV_POPULATE_READ, MADV_POPULATE_WRITE,
	};

	return madvise(any_address(), any_length(), PICK(advice)) == 0;
}

static bool lock(void)
{
	return mlock2(any_address(), any_length(), below(2) ? MLOCK_ONFAULT : 0) == 0;
}

static bool unlock(void)
{
	return munlock(any_address(), any_length()) == 0;
}

static bool lock_or_unlock_all(void)
{
	return (below(2) ? mlockall(MCL_CURRENT | MCL_ONFAULT) : munlockall()) == 0;
}

static bool attach_segment(void)
{
	attached = any_address();
	return shmat(segment, attached, SHM_REMAP | (below(2) ? SHM_RDONLY : 0)) == attached;
}

/* The segment may have been cut into pieces since. */
static bool detach_segment(void)
{
	return shmdt(attached) == 0;
}

static bool move_break(void)
{
	char *end = heap + below(HEAP_PAGES * page);

	return syscall(SYS_brk, end) == (long)end;
}

static bool protect_heap(void)
{
	return mprotect(heap + page * below(HEAP_PAGES), any_length(), any_protection()) == 0;
}

static void abandon_touch(int signal)
{
	siglongjmp(bad_touch, signal);
}

static bool touch_at(volatile char *address)
{
	if (sigsetjmp(bad_touch, 0))
		return false;
	if (below(2))
		*address = 1;
	else
		(void)*address;
	return true;
}

static bool touch(void)
{
	return touch_at(any_address());
}

static bool grow_stack(void)
{
	stack_depth += stack_depth < GROWTH_PAGES;
	return touch_at(stack_end - page * stack_depth);
}

static bool grow_mapping_down(void)
{
	lane_depth += lane_depth < GROWTH_PAGES;
	return touch_at(lane_end - page * lane_depth);
}

static struct operation {
	bool (*run)(void);
	int weight;
	atomic_long successes, failures;
} operations[] = {
	{ .run = map_anonymous, .weight = 12 },
	{ .run = map_file, .weight = 12 },
	{ .run = map_anywhere, .weight = 3 },
	{ .run = unmap, .weight = 8 },
	{ .run = protect, .weight = 12 },
	{ .run = resize, .weight = 5 },
	{ .run = move, .weight = 6 },
	{ .run = move_and_leave, .weight = 3 },
	{ .run = duplicate_shared, .weight = 3 },
	{ .run = advise, .weight = 10 },
	{ .run = lock, .weight = 3 },
	{ .run = unlock, .weight = 3 },
	{ .run = attach_segment, .weight = 3 },
	{ .run = detach_segment, .weight = 3 },
	{ .run = move_break, .weight = 4 },
	{ .run = protect_heap, .weight = 2 },
	{ .run = touch, .weight = 12 },
	{ .run = grow_stack, .weight = 2 },
	{ .run = grow_mapping_down, .weight = 2 },
	{ .run = lock_or_unlock_all, .weight = 1 },
};
#define MAX_WEIGHT 12

static void race_one_round(void)
{
	static atomic_long awake;

	pthread_barrier_wait(&barrier);
	/* A round is so short that the first thread to wake would be done before the second did. */
	for (awake++; awake % THREADS;)
		sched_yield();
	for (long done = 0; done < calls_per_round;) {
		struct operation *operation = &PICK(operations);

		if (below(MAX_WEIGHT) >= operation->weight)
			continue;
		atomic_fetch_add(operation->run() ? &operation->successes : &operation->failures,
				 1);
		done++;
	}
	pthread_barrier_wait(&barrier);
}

/* @identity is the seed times THREADS, plus the thread's number. */
static void prepare_thread(long identity)
{
	seed[1] = identity;
	seed[2] = identity >> 16;
	lane_end = ARENA - page * LANE_PAGES * (1 + identity % THREADS);
	REQUIRE(mmap(lane_end, page, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_GROWSDOWN, -1, 0) == lane_end);
	pthread_barrier_wait(&barrier);
}

static void *racer(void *identity)
{
	prepare_thread((long)identity);
	for (;;)
		race_one_round();
	return NULL;
}

/* round CALLS-PER-THREAD */
static long run_round(const union argument *arguments)
{
	calls_per_round = arguments[0].number;
	hot_page = below(ARENA_PAGES - HOT_PAGES);
	race_one_round();
	return 0;
}

static long add_file(int fd)
{
	REQUIRE(fd >= 0 && file_count < MAX_FILES);
	files[file_count++] = fd;
	return 0;
}

/* open PATH FLAGS */
static long open_file(const union argument *arguments)
{
	return add_file(open(arguments[0].text, (int)arguments[1].number));
}

/* memfd NAME */
static long create_memfd(const union argument *arguments)
{
	int fd = memfd_create(arguments[0].text, 0);

	REQUIRE(ftruncate(fd, FILE_PAGES * page) == 0);
	return add_file(fd);
}

static long count_failures(const union argument *arguments)
{
	long failures = 0;

	(void)arguments;
	for (size_t i = 0; i < COUNT(operations); i++)
		failures += operations[i].failures;
	return failures;
}

static long count_kinds_never_done(const union argument *arguments)
{
	long kinds = 0;

	(void)arguments;
	for (size_t i = 0; i < COUNT(operations); i++)
		kinds += operations[i].successes == 0;
	return kinds;
}

static char *page_above(const void *address)
{
	return (char *)(((long)address + page) & -page);
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ .name = "open", .run = open_file },
		{ .name = "memfd", .run = create_memfd },
		{ .name = "round", .run = run_round },
		{ .name = "failures", .run = count_failures },
		{ .name = "kinds_never_done", .run = count_kinds_never_done },
		{ 0 },
	};
	const struct sigaction on_bad_touch = { .sa_handler = abandon_touch,
						.sa_flags = SA_NODEFER };
	pthread_t thread;

	REQUIRE(argc == 3);
	page = getpagesize();
	sigaction(SIGSEGV, &on_bad_touch, NULL);
	sigaction(SIGBUS, &on_bad_touch, NULL);

	/* Linux keeps a removed segment usable while it is attached anywhere. */
	segment = shmget(IPC_PRIVATE, MAX_PAGES * page, 0600);
	REQUIRE((long)shmat(segment, NULL, 0) != -1 && shmctl(segment, IPC_RMID, NULL) == 0);

	long identity = strtol(argv[2], NULL, 10) * THREADS;
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 1; i < THREADS; i++)
		REQUIRE(pthread_create(&thread, NULL, racer, (void *)(identity + i)) == 0);
	prepare_thread(identity);

	/* Nothing calls malloc() from here on, so the break is free to move. */
	heap = page_above(sbrk(0));
	/* Below the 128 KiB that a new program's stack starts with. */
	stack_end = page_above(__builtin_frame_address(0)) - 128 * 1024L;
	serve_steps(argv[1], steps);
}
