#include "base/spool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "base/alloc.h"

#define BLOCK_BYTES (64 * KIB)
#define LEADER_PATIENCE_NS NS_PER_SECOND

struct block {
	struct block *prev, *next;
	bool is_mark;
	size_t size;
	char bytes[];
};

struct spool {
	struct spool_options options;
	FILE *stream;
	pthread_t thread;
	bool told_full;
	char buffer[BLOCK_BYTES];

	pthread_mutex_t lock; /* of the rest */
	pthread_cond_t changed;
	struct block *blocks; /* the first stays here while it is being written */
	uint64_t added_bytes, written_bytes;
	uint64_t progress_ns; /* when the first block became so */
	bool closing;
	int error;
};

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static int deliver(const struct spool_options *options, const struct block *block)
{
	const struct spool_target *target = &options->target;

	if (options->leader)
		spool_await(options->leader, LEADER_PATIENCE_NS);
	return block->is_mark ? target->mark(target->context, block->bytes)
			      : target->write(target->context, block->bytes, block->size);
}

static void *work(void *context)
{
	struct spool *spool = context;

	pthread_mutex_lock(&spool->lock);
	while (spool->blocks || !spool->closing) {
		struct block *block = spool->blocks;
		int error = spool->error;

		if (!block) {
			pthread_cond_wait(&spool->changed, &spool->lock);
			continue;
		}
		pthread_mutex_unlock(&spool->lock);
		error = error ?: deliver(&spool->options, block);
		pthread_mutex_lock(&spool->lock);
		spool->error = error;
		spool->written_bytes += sizeof(*block) + block->size;
		spool->progress_ns = now_ns();
		DL_DELETE(spool->blocks, block);
		free(block);
		pthread_cond_broadcast(&spool->changed);
	}
	pthread_mutex_unlock(&spool->lock);
	return NULL;
}

static bool is_full(const struct spool *spool)
{
	return spool->added_bytes - spool->written_bytes >= spool->options.limit;
}

static void add_block(struct spool *spool, const char *bytes, size_t size, bool is_mark)
{
	struct block *block = xcalloc(1, sizeof(*block) + size);

	*block = (struct block){ .is_mark = is_mark, .size = size };
	memcpy(block->bytes, bytes, size);
	pthread_mutex_lock(&spool->lock);
	if (is_full(spool) && !spool->told_full) {
		spool->told_full = true;
		pthread_mutex_unlock(&spool->lock);
		spool->options.on_full(spool->options.context);
		pthread_mutex_lock(&spool->lock);
	}
	while (is_full(spool))
		pthread_cond_wait(&spool->changed, &spool->lock);
	if (!spool->blocks) {
		spool->told_full = false;
		spool->progress_ns = now_ns();
	}
	DL_APPEND(spool->blocks, block);
	spool->added_bytes += sizeof(*block) + size;
	pthread_cond_broadcast(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
}

static ssize_t take_bytes(void *context, const char *bytes, size_t size)
{
	int error = spool_error(context);

	if (error) {
		errno = error;
		return 0;
	}
	for (size_t at = 0; at < size; at += BLOCK_BYTES)
		add_block(context, bytes + at, MIN(size - at, BLOCK_BYTES), false);
	return (ssize_t)size;
}

/* Signals are for the writer, whose waits they interrupt. */
static int start_thread(struct spool *spool)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int error = pthread_create(&spool->thread, NULL, work, spool);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

struct spool *spool_create(const struct spool_options *options)
{
	struct spool *spool = NEW(struct spool);

	spool->options = *options;
	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->changed, NULL);
	spool->stream = fopencookie(spool, "w", (cookie_io_functions_t){ .write = take_bytes });

	int error = spool->stream ? start_thread(spool) : ENOMEM;

	if (!error) {
		setvbuf(spool->stream, spool->buffer, _IOFBF, sizeof(spool->buffer));
		__fsetlocking(spool->stream, FSETLOCKING_BYCALLER);
		return spool;
	}
	if (spool->stream)
		fclose(spool->stream);
	free(spool);
	errno = error;
	return NULL;
}

int spool_destroy(struct spool *spool)
{
	fclose(spool->stream);
	pthread_mutex_lock(&spool->lock);
	spool->closing = true;
	pthread_cond_broadcast(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	pthread_join(spool->thread, NULL);

	int error = spool->error;

	free(spool);
	return error;
}

FILE *spool_stream(const struct spool *spool)
{
	return spool->stream;
}

void spool_mark(struct spool *spool, const char *text)
{
	fflush(spool->stream);
	add_block(spool, text, strlen(text) + 1, true);
}

int spool_error(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);

	int error = spool->error;

	pthread_mutex_unlock(&spool->lock);
	return error;
}

uint64_t spool_stuck_ns(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);

	uint64_t stuck_ns = spool->blocks ? now_ns() - spool->progress_ns : 0;

	pthread_mutex_unlock(&spool->lock);
	return stuck_ns;
}

int spool_await(struct spool *spool, uint64_t patience_ns)
{
	pthread_mutex_lock(&spool->lock);

	uint64_t goal = spool->added_bytes;

	while (spool->written_bytes < goal && now_ns() < spool->progress_ns + patience_ns) {
		uint64_t due_ns = spool->progress_ns + patience_ns;
		struct timespec due = { (time_t)(due_ns / NS_PER_SECOND),
					(long)(due_ns % NS_PER_SECOND) };

		pthread_cond_clockwait(&spool->changed, &spool->lock, CLOCK_MONOTONIC, &due);
	}

	int status = spool->written_bytes < goal ? -1 : 0;

	pthread_mutex_unlock(&spool->lock);
	return status;
}

int spool_write_all(int descriptor, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(descriptor, (const char *)bytes + done, size - done);

		if (count >= 0)
			done += count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ descriptor, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}
