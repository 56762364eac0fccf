/* A made-up ring, whose producer is the reader's own slow work. */
#include "unit.h"

#include <linux/bpf.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/ring/overflow.h"

#define RING_BYTES (64 * KIB)
#define LARGEST_SLOT 512

struct bench {
	struct ring ring;
	struct shared_state shared;
	struct backlog backlog;
	unsigned long consumer, producer;
	uint8_t *data;
	uint64_t seed;
	uint32_t sent, handled;
};

static int open_ring(void **state)
{
	struct bench *bench = *state = calloc(1, sizeof(*bench));
	int file = memfd_create("ring", 0);

	bench->data = mmap(NULL, 2 * RING_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_int_equal(ftruncate(file, RING_BYTES), 0);
	for (size_t half = 0; half < 2; half++)
		assert_ptr_not_equal(mmap(bench->data + half * RING_BYTES, RING_BYTES,
					  PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0),
				     MAP_FAILED);
	bench->ring =
		(struct ring){ -1, RING_BYTES, &bench->consumer, &bench->producer, bench->data };
	backlog_init(&bench->backlog,
		     &(struct probes){ .shared = &bench->shared, .ring_bytes = RING_BYTES },
		     STACKS_SAMPLED);
	bench->seed = 11;
	return close(file);
}

static int close_ring(void **state)
{
	struct bench *bench = *state;
	int status = munmap(bench->data, 2 * RING_BYTES);

	free(bench);
	return status;
}

static bool has_room(const struct bench *bench)
{
	return bench->producer - __atomic_load_n(&bench->consumer, __ATOMIC_ACQUIRE) <=
	       RING_BYTES - LARGEST_SLOT;
}

/* A record's pid is its number. One in eight is discarded. */
static void send_one(struct bench *bench)
{
	uint8_t *slot = bench->data + bench->producer % RING_BYTES;
	uint32_t length = sizeof(struct record) + random_below(&bench->seed, LARGEST_SLOT / 2);
	bool is_kept = random_below(&bench->seed, 8);

	*(uint32_t *)slot = length | (is_kept ? 0 : BPF_RINGBUF_DISCARD_BIT);
	((struct record *)(slot + BPF_RINGBUF_HDR_SZ))->pid = is_kept ? bench->sent++ : 0;
	__atomic_store_n(&bench->producer, bench->producer + ring_slot_bytes(slot),
			 __ATOMIC_RELEASE);
}

/* Ends only if the ring is drained meanwhile. */
static void send_up_to(struct bench *bench, size_t position)
{
	while (bench->producer < position) {
		if (has_room(bench))
			send_one(bench);
		else
			sched_yield();
	}
}

static void expect_next(void *context, const struct record *record)
{
	assert_int_equal(record->pid, ((struct bench *)context)->handled++);
}

static void finish(struct bench *bench, struct overflow *overflow)
{
	overflow_end(overflow, expect_next, bench);
	ring_drain(&bench->ring, expect_next, bench);
	assert_int_equal(bench->handled, bench->sent);
}

static void more_than_the_ring_holds_arrives_in_order(void **state)
{
	struct bench *bench = *state;
	struct overflow overflow;

	for (int round = 0; round < 5; round++) {
		overflow_begin(&overflow, &bench->ring, &bench->backlog);
		send_up_to(bench, bench->producer + (size_t)OVERFLOW_RINGS * RING_BYTES);
		finish(bench, &overflow);
	}
}

static void a_few_records_stay_in_the_ring(void **state)
{
	struct bench *bench = *state;
	struct overflow overflow;

	overflow_begin(&overflow, &bench->ring, &bench->backlog);
	send_up_to(bench, RING_BYTES / 16);
	usleep(20000);
	overflow_end(&overflow, expect_next, bench);
	assert_int_equal(bench->consumer, 0);
	assert_int_not_equal(bench->shared.backlog_limit[PRIORITY_STACKS], 0);
}

static void an_endless_flood_fills_the_ring_and_not_the_memory(void **state)
{
	struct bench *bench = *state;
	struct overflow overflow;

	overflow_begin(&overflow, &bench->ring, &bench->backlog);
	while (__atomic_load_n(&overflow.kept_bytes, __ATOMIC_ACQUIRE) <=
	       (size_t)OVERFLOW_RINGS * RING_BYTES)
		if (has_room(bench))
			send_one(bench);
	for (int round = 0; round < 10; round++, usleep(10000))
		while (has_room(bench))
			send_one(bench);
	assert_false(has_room(bench));
	finish(bench, &overflow);
	assert_int_equal(bench->shared.backlog_limit[PRIORITY_STACKS], 0);
	assert_int_not_equal(bench->shared.backlog_limit[PRIORITY_ACTIVITY], 0);
}

static void the_heap_is_told_to_slow_down_and_keeps_its_stacks(void **state)
{
	struct bench *bench = *state;
	struct probes probes = { .shared = &bench->shared,
				 .ring_bytes = RING_BYTES,
				 .sources = SOURCE_HEAP };

	backlog_init(&bench->backlog, &probes, STACKS_SAMPLED);
	backlog_shed_stacks(&bench->backlog);
	assert_int_equal(bench->shared.backlog_limit[PRIORITY_MINOR_FAULT_STACKS], 0);
	assert_int_not_equal(bench->shared.backlog_limit[PRIORITY_STACKS], 0);
}

static void it_is_for_a_fast_flow_that_the_reader_keeps_up_with(void **state)
{
	struct backlog *backlog = &((struct bench *)*state)->backlog;

	assert_false(backlog_wants_room(backlog, RING_BYTES / 16));
	backlog_observe(backlog, RING_BYTES / 2, 0);
	assert_true(backlog_wants_room(backlog, RING_BYTES));
	backlog_observe(backlog, RING_BYTES, 0);
	assert_false(backlog_wants_room(backlog, 2 * RING_BYTES));
	assert_true(backlog_wants_room(backlog, 3 * RING_BYTES));
}

static void a_slow_report_needs_it_even_after_a_lull(void **state)
{
	struct backlog *backlog = &((struct bench *)*state)->backlog;

	backlog->report_ns = NS_PER_MS;
	assert_false(backlog_wants_room(backlog, 0));
	backlog->report_ns = 200 * NS_PER_MS;
	assert_true(backlog_wants_room(backlog, 0));
	backlog_observe(backlog, RING_BYTES, 0);
	assert_false(backlog_wants_room(backlog, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(more_than_the_ring_holds_arrives_in_order,
						open_ring, close_ring),
		cmocka_unit_test_setup_teardown(a_slow_report_needs_it_even_after_a_lull, open_ring,
						close_ring),
		cmocka_unit_test_setup_teardown(a_few_records_stay_in_the_ring, open_ring,
						close_ring),
		cmocka_unit_test_setup_teardown(an_endless_flood_fills_the_ring_and_not_the_memory,
						open_ring, close_ring),
		cmocka_unit_test_setup_teardown(the_heap_is_told_to_slow_down_and_keeps_its_stacks,
						open_ring, close_ring),
		cmocka_unit_test_setup_teardown(it_is_for_a_fast_flow_that_the_reader_keeps_up_with,
						open_ring, close_ring),
	};

	alarm(60); /* a thread that never drains would leave the tests waiting */
	return cmocka_run_group_tests(tests, NULL, NULL);
}
