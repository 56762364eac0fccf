/*
 * Keeps the ring from filling while its reader does something else. A report on large maps takes
 * a good part of a second, and a flood fills the ring in less. So a thread moves the records to
 * memory meanwhile, which is given back as soon as they have been handled.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "capture/ring/backlog.h"
#include "capture/ring/ring.h"

/* It takes records until it holds this many times the size of the ring. */
#define OVERFLOW_RINGS 2

struct overflow {
	struct ring *ring;
	struct backlog *backlog;
	uint8_t *slots; /* NULL unless it was started; failing to only leaves the ring as it was */
	size_t kept_bytes, handled_bytes;
	pthread_t thread;
	sem_t should_stop;
};

/* The caller must not drain @ring until overflow_end(). */
void overflow_begin(struct overflow *overflow, struct ring *ring, struct backlog *backlog);
/* Hands over what was moved, in order. Later records are in the ring. */
void overflow_end(struct overflow *overflow, ring_handler *handle, void *context);
