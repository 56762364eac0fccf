#include "capture/ring/ring.h"

#include <linux/bpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

/* How long to wait for a preempted probe to finish its record, before coming back later. */
#define BUSY_WAIT_US 20
#define BUSY_WAITS 2000
#define PREFETCH_BYTES 512

int ring_open(struct ring *ring, int descriptor, size_t size, struct error *error)
{
	size_t page_size = getpagesize();
	void *consumer = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

	if (consumer == MAP_FAILED)
		return error_set_errno(error, "cannot map the ring");

	void *producer = mmap(NULL, page_size + 2 * size, PROT_READ, MAP_SHARED, descriptor,
			      (off_t)page_size);

	if (producer == MAP_FAILED) {
		error_set_errno(error, "cannot map the ring; try a smaller --buffer");
		munmap(consumer, page_size);
		return -1;
	}
	*ring = (struct ring){ epoll_create1(EPOLL_CLOEXEC), size, consumer, producer,
			       (uint8_t *)producer + page_size };
	/* Edge-triggered, because the ring counts as readable whenever it holds anything at all. */
	if (epoll_ctl(ring->wakeups, EPOLL_CTL_ADD, descriptor,
		      &(struct epoll_event){ .events = EPOLLIN | EPOLLET }))
		return error_set_errno(error, "cannot wait on the ring");
	return 0;
}

void ring_close(struct ring *ring)
{
	if (!ring->consumer)
		return;
	close(ring->wakeups);
	munmap(ring->consumer, getpagesize());
	munmap((void *)ring->producer, getpagesize() + 2 * ring->size);
}

static uint32_t await_header(const uint32_t *header)
{
	uint32_t value = __atomic_load_n(header, __ATOMIC_ACQUIRE);

	for (int waits = 0; value & BPF_RINGBUF_BUSY_BIT && waits < BUSY_WAITS; waits++) {
		usleep(BUSY_WAIT_US);
		value = __atomic_load_n(header, __ATOMIC_ACQUIRE);
	}
	return value;
}

size_t ring_slot_bytes(const uint8_t *slot)
{
	return align_up((*(const uint32_t *)slot & ~BPF_RINGBUF_DISCARD_BIT) + BPF_RINGBUF_HDR_SZ,
			8);
}

void ring_drain(struct ring *ring, ring_handler *handle, void *context)
{
	unsigned long end = ring_position(ring);
	unsigned long position = *ring->consumer;
	unsigned long published = position;

	while (position != end) {
		const uint8_t *slot = ring->data + (position & (ring->size - 1));
		uint32_t header = await_header((const uint32_t *)slot);

		if (header & BPF_RINGBUF_BUSY_BIT)
			break;
		__builtin_prefetch(slot + PREFETCH_BYTES);
		if (!(header & BPF_RINGBUF_DISCARD_BIT))
			handle(context, (const struct record *)(slot + BPF_RINGBUF_HDR_SZ));
		position += ring_slot_bytes(slot);
		if (position - published >= ring->size / 64) {
			__atomic_store_n(ring->consumer, position, __ATOMIC_RELEASE);
			published = position;
		}
	}
	__atomic_store_n(ring->consumer, position, __ATOMIC_RELEASE);
}

void ring_await_wakeup(const struct ring *ring, uint64_t timeout_ns)
{
	struct epoll_event ready;

	epoll_wait(ring->wakeups, &ready, 1, (int)howmany(timeout_ns, NS_PER_MS));
}
