/*
 * Reads the BPF ring. libbpf's reader would not stop under a flood, and it publishes its position
 * after every record, which takes a cache line away from the traced process each time.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "bpf/core/records.h"

struct ring {
	int wakeups; /* an epoll instance */
	size_t size;
	unsigned long *consumer;
	const unsigned long *producer;
	const uint8_t *data; /* mapped twice in a row, so that no record wraps */
};

int ring_open(struct ring *ring, int descriptor, size_t size, struct error *error);
void ring_close(struct ring *ring);

typedef void ring_handler(void *context, const struct record *record);

/* Hands over each record that was reserved before this call. */
void ring_drain(struct ring *ring, ring_handler *handle, void *context);
/* Of a finished record, with the kernel's header before it and the padding after it. */
size_t ring_slot_bytes(const uint8_t *slot);
/* Returns at once if a probe has sent a wake-up since the last call. */
void ring_await_wakeup(const struct ring *ring, uint64_t timeout_ns);

/* It changes with each record that is reserved. */
static inline unsigned long ring_position(const struct ring *ring)
{
	return __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
}

static inline size_t ring_backlog(const struct ring *ring)
{
	return ring_position(ring) - *ring->consumer;
}
