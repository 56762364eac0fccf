/* A stream whose bytes wait in memory for a thread to write them, so that its writer need not. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* The first two run on the spool's thread. They return 0 or an errno, which ends the writing. */
struct spool_target {
	int (*write)(void *context, const void *bytes, size_t size);
	int (*mark)(void *context, const char *text); /* needed only for spool_mark() */
	void *context;
};

struct spool_options {
	struct spool_target target;
	size_t limit; /* once this many bytes wait, the writer has to wait too */
	/* Tells the writer so, once until the backlog has cleared. */
	void (*on_full)(void *context);
	void *context;
	/*
	 * A spool that gets a head start on each write unless it is stuck, and outlives this one.
	 */
	struct spool *leader;
};

/* Returns NULL and sets errno if there is no thread to be had. */
struct spool *spool_create(const struct spool_options *options);
/* Waits until all is written. Returns the same as spool_error(). */
int spool_destroy(struct spool *spool);

FILE *spool_stream(const struct spool *spool);
/* Passes @text to the target after all that has been written to the stream so far. */
void spool_mark(struct spool *spool, const char *text);

/* The errno of the first write that failed, or 0. */
int spool_error(struct spool *spool);
/* How long the target has been busy with one write, or 0. */
uint64_t spool_stuck_ns(struct spool *spool);
/* Waits until what waits now is written, and returns 0; or -1 once a write takes @patience_ns. */
int spool_await(struct spool *spool, uint64_t patience_ns);

/* A target's write() for a descriptor, blocking or not. */
int spool_write_all(int descriptor, const void *bytes, size_t size);
