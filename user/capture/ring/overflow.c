#include "capture/ring/overflow.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/mman.h>

#include "host/machine.h"

#define LOOK_EVERY_NS (5 * NS_PER_MS)
/* Most reports are over before the ring is this full, and then nothing is copied. */
#define TOLERATED_SHARE 8

/* The last drain can bring a whole ring more. */
static size_t capacity_of(const struct overflow *overflow)
{
	return (OVERFLOW_RINGS + 1) * overflow->ring->size;
}

static void keep(void *context, const struct record *record)
{
	struct overflow *overflow = context;
	const uint8_t *slot = (const uint8_t *)record - BPF_RINGBUF_HDR_SZ;
	size_t bytes = ring_slot_bytes(slot);

	memcpy(overflow->slots + overflow->kept_bytes, slot, bytes);
	__atomic_store_n(&overflow->kept_bytes, overflow->kept_bytes + bytes, __ATOMIC_RELEASE);
}

static bool pause_unless_stopped(struct overflow *overflow)
{
	uint64_t until_ns = host_clock(CLOCK_MONOTONIC) + LOOK_EVERY_NS;
	struct timespec until = { (time_t)(until_ns / NS_PER_SECOND),
				  (long)(until_ns % NS_PER_SECOND) };

	return sem_clockwait(&overflow->should_stop, CLOCK_MONOTONIC, &until) != 0;
}

static void *keep_until_stopped(void *context)
{
	struct overflow *overflow = context;
	struct ring *ring = overflow->ring;

	while (overflow->kept_bytes <= OVERFLOW_RINGS * ring->size &&
	       pause_unless_stopped(overflow)) {
		/* They are only samples, and would take half of the room. */
		if (overflow->kept_bytes >= ring->size / 2)
			backlog_shed_stacks(overflow->backlog);
		if (ring_backlog(ring) >= ring->size / TOLERATED_SHARE)
			ring_drain(ring, keep, overflow);
	}
	return NULL;
}

void overflow_begin(struct overflow *overflow, struct ring *ring, struct backlog *backlog)
{
	*overflow = (struct overflow){ .ring = ring, .backlog = backlog };

	void *slots = mmap(NULL, capacity_of(overflow), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (slots == MAP_FAILED)
		return;
	overflow->slots = slots;
	sem_init(&overflow->should_stop, false, 0);
	if (pthread_create(&overflow->thread, NULL, keep_until_stopped, overflow)) {
		munmap(slots, capacity_of(overflow));
		overflow->slots = NULL;
	}
}

static void catch_up(struct overflow *overflow, ring_handler *handle, void *context)
{
	while (overflow->handled_bytes < __atomic_load_n(&overflow->kept_bytes, __ATOMIC_ACQUIRE)) {
		const uint8_t *slot = overflow->slots + overflow->handled_bytes;

		handle(context, (const struct record *)(slot + BPF_RINGBUF_HDR_SZ));
		overflow->handled_bytes += ring_slot_bytes(slot);
	}
}

void overflow_end(struct overflow *overflow, ring_handler *handle, void *context)
{
	if (!overflow->slots)
		return;
	/* Handling them takes time too, so the thread goes on until there are none left. */
	catch_up(overflow, handle, context);
	sem_post(&overflow->should_stop);
	pthread_join(overflow->thread, NULL);
	catch_up(overflow, handle, context);
	munmap(overflow->slots, capacity_of(overflow));
}
