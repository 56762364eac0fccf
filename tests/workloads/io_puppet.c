/*
 * Usage: io_puppet CHANNEL
 *
 * Makes whichever I/O calls the test asks for. A structure is passed as a string of its bytes.
 */
/* build: -luring */
#include <liburing.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/steps.h"

#define BLOCK_SIZE_BYTES 4096

__attribute__((noreturn)) static void serve(const char *channel);

/* fork CHANNEL */
static long fork_and_serve(const union argument *arguments)
{
	pid_t child = fork();

	if (child == 0)
		serve(arguments[0].text);
	return child;
}

/* exec CHANNEL */
static long exec_self(const union argument *arguments)
{
	return execl("/proc/self/exe", "io_puppet", arguments[0].text, NULL);
}

/* read_pages ADDRESS LENGTH STRIDE */
static long touch_pages(const union argument *arguments)
{
	const volatile char *start = arguments[0].address;

	for (long at = 0; at < arguments[1].number; at += arguments[2].number)
		(void)start[at];
	return 0;
}

/* shell COMMAND: answers with the wait status. */
static long run_shell(const union argument *arguments)
{
	char *words[] = { "sh", "-c", arguments[0].address, NULL };
	pid_t child;
	int status;

	REQUIRE(posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0);
	REQUIRE(waitpid(child, &status, 0) == child);
	return status;
}

static int submit_and_wait(struct io_uring *ring)
{
	struct io_uring_cqe *completion;

	REQUIRE(io_uring_submit(ring) >= 0);
	REQUIRE(io_uring_wait_cqe(ring, &completion) == 0);
	int result = completion->res;
	io_uring_cqe_seen(ring, completion);
	return result;
}

/* uring_read FD BUFFER BLOCKS SETUP_FLAGS ENTRY_FLAGS: reads that many blocks, one at a time. */
static long uring_read(const union argument *arguments)
{
	struct io_uring ring;

	REQUIRE(io_uring_queue_init(1, &ring, arguments[3].number) == 0);
	for (long block = 0; block < arguments[2].number; block++) {
		struct io_uring_sqe *entry;

		/* A polling thread can complete an entry before it gives the slot back. */
		while (!(entry = io_uring_get_sqe(&ring)))
			io_uring_sqring_wait(&ring);
		io_uring_prep_read(entry, arguments[0].number, arguments[1].address,
				   BLOCK_SIZE_BYTES, block * BLOCK_SIZE_BYTES);
		io_uring_sqe_set_flags(entry, arguments[4].number);
		REQUIRE(submit_and_wait(&ring) == BLOCK_SIZE_BYTES);
	}
	io_uring_queue_exit(&ring);
	return 0;
}

/* uring_madvise ADDRESS LENGTH ADVICE */
static long uring_madvise(const union argument *arguments)
{
	struct io_uring ring;

	REQUIRE(io_uring_queue_init(1, &ring, 0) == 0);
	io_uring_prep_madvise(io_uring_get_sqe(&ring), arguments[0].address, arguments[1].number,
			      arguments[2].number);
	REQUIRE(submit_and_wait(&ring) == 0);
	io_uring_queue_exit(&ring);
	return 0;
}

#define CALL SYSTEM_CALL_STEP

static const struct step steps[] = {
	{ .name = "fork", .run = fork_and_serve },
	{ .name = "exec", .run = exec_self },
	{ .name = "read_pages", .run = touch_pages },
	{ .name = "shell", .run = run_shell },
	{ .name = "uring_read", .run = uring_read },
	{ .name = "uring_madvise", .run = uring_madvise },
/* clang-format off */
#ifdef SYS_open /* newer architectures have none of these */
	CALL(open), CALL(creat), CALL(pipe), CALL(dup2),
#endif
	CALL(openat), CALL(openat2), CALL(socket), CALL(accept), CALL(accept4), CALL(pipe2),
	CALL(socketpair), CALL(dup), CALL(dup3), CALL(fcntl), CALL(close), CALL(close_range),
	CALL(read), CALL(readv), CALL(pread64), CALL(preadv), CALL(preadv2),
	CALL(write), CALL(writev), CALL(pwrite64), CALL(pwritev), CALL(pwritev2),
	CALL(recvfrom), CALL(recvmsg), CALL(recvmmsg), CALL(sendto), CALL(sendmsg), CALL(sendmmsg),
	CALL(sendfile), CALL(splice), CALL(copy_file_range), CALL(tee), CALL(vmsplice),
	CALL(fadvise64), CALL(readahead),
	CALL(fsync), CALL(fdatasync), CALL(sync), CALL(syncfs), CALL(sync_file_range), CALL(msync),
	CALL(bind), CALL(connect), CALL(listen), CALL(getsockname),
	CALL(chdir), CALL(mount), CALL(pivot_root), CALL(unshare), CALL(mmap), CALL(madvise),
	/* clang-format on */
	{ 0 },
};

static void serve(const char *channel)
{
	serve_steps(channel, steps);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	serve(argv[1]);
}
