/* The heap and heat views against heaps and touches whose truth is known. */
#include "model/story.h"

#define AT GIB
#define HEAP_PAGES 4096

struct truth {
	uint64_t live_bytes, pinned_pages;
	uint32_t starts[HEAP_PAGES];
	bool is_pinned[HEAP_PAGES];
};

static struct story *watch_heap(void)
{
	struct story *story = story_begin(NULL, NULL);

	STORY_SEND(story, EVENT_HEAP_WATCH, .heap_watch = { "libc.so.6", false });
	STORY_STACK(story, "sbrk (libc.so.6)", "malloc (libc.so.6)", "grow (app)");
	story_mmap(story, AT, HEAP_PAGES * PAGE);
	story_touch(story, AT, HEAP_PAGES * PAGE);
	return story;
}

/* Blocks of many sizes fill the heap. One in @rarity is live, and picked as the probes pick. */
static void scatter(struct story *story, struct truth *truth, uint64_t *seed, uint64_t rarity,
		    uint64_t period)
{
	for (uint64_t at = 0, size; at < (HEAP_PAGES - 4) * PAGE; at += size) {
		size = 16 * (1 + random_below(seed, UINT64_C(1) << random_below(seed, 10)));
		if (random_below(seed, rarity))
			continue;
		truth->live_bytes += size;
		truth->starts[at / PAGE]++;
		for (uint64_t page = at / PAGE; page * PAGE < at + size; page++) {
			truth->pinned_pages += !truth->is_pinned[page];
			truth->is_pinned[page] = true;
		}
		if (random_below(seed, period) < size)
			STORY_SEND(story, EVENT_HEAP_BLOCK,
				   .heap_block = { AT + at, size, period, 0 });
	}
	for (uint64_t page = 0; page < HEAP_PAGES; page++)
		STORY_SEND(story, EVENT_HEAP_PAGE,
			   .heap_page = { AT + page * PAGE, truth->starts[page] });
}

static void with_every_block_picked_the_pages_are_exact(void **state UNUSED)
{
	for (uint64_t rarity = 1, seed = 1; rarity < 40; rarity *= 3) {
		struct story *story = watch_heap();
		struct truth truth = { 0 };

		scatter(story, &truth, &seed, rarity, 1);

		const struct table *parts = story_table(story, "heap", "heap_processes");

		assert_int_equal(number_at(parts, 0, "resident_bytes"), HEAP_PAGES * PAGE);
		assert_int_equal(number_at(parts, 0, "live_bytes"), truth.live_bytes);
		assert_int_equal(number_at(parts, 0, "returnable_bytes"),
				 (HEAP_PAGES - truth.pinned_pages) * PAGE);
		assert_int_equal(number_at(parts, 0, "error_bytes"), 0);
		assert_int_equal(
			number_at(story_table(story, "heap", "heap_stacks"), 0, "pinned_bytes"),
			truth.pinned_pages * PAGE);
		story_end(story);
	}
}

static void a_sample_has_no_bias_and_its_stated_error_holds(void **state UNUSED)
{
	const int rounds = 40;
	double live_ratio = 0, pinned_ratio = 0;
	int within_error = 0;
	uint64_t seed = 7;

	for (int round = 0; round < rounds; round++) {
		struct story *story = watch_heap();
		struct truth truth = { 0 };

		scatter(story, &truth, &seed, 8, 2000);

		const struct table *stacks = story_table(story, "heap", "heap_stacks");
		double ratio =
			(double)number_at(stacks, 0, "live_bytes") / (double)truth.live_bytes;

		live_ratio += ratio / rounds;
		pinned_ratio += (double)number_at(stacks, 0, "pinned_bytes") /
				(double)(truth.pinned_pages * PAGE) / rounds;
		within_error += fabs(ratio - 1) <= real_at(stacks, 0, "error");
		story_end(story);
	}
	assert_true(fabs(live_ratio - 1) < 0.01 && fabs(pinned_ratio - 1) < 0.03);
	assert_in_range(within_error, rounds * 85 / 100, rounds);
}

static void pages_from_before_the_watch_are_neither_pinned_nor_returnable(void **state UNUSED)
{
	struct story *story = story_begin(NULL, NULL);

	story_vma(story, CAUSE_INITIAL,
		  (struct vma_info){ AT, AT + MIB, .flags = ANON_RW, .name = "[heap]" });
	story_pages(story, CAUSE_INITIAL, PAGES_LISTED, AT, AT + MIB, SMALLEST_PAGE_SHIFT);
	STORY_SEND(story, EVENT_HEAP_WATCH, .heap_watch = { "libc.so.6", false });
	STORY_SEND(story, EVENT_HEAP_BLOCK, .heap_block = { AT + 16, 64, 1, 0 });
	STORY_SEND(story, EVENT_HEAP_PAGE, .heap_page = { AT, 1 });

	const struct table *parts = story_table(story, "heap", "heap_processes");

	assert_int_equal(number_at(parts, 0, "before_trace_bytes"), MIB - 64);
	assert_int_equal(number_at(story_table(story, "heap", "heap_stacks"), 0, "pinned_bytes"),
			 64);
	story_end(story);
}

static void memory_that_is_mapped_where_a_block_was_is_no_heap(void **state UNUSED)
{
	struct story *story = watch_heap();

	STORY_SEND(story, EVENT_HEAP_BLOCK, .heap_block = { AT + 16, MIB, 1, 0 });
	STORY_SEND(story, EVENT_HEAP_FREE, .heap_free = { AT + 16 });
	story_munmap(story, AT, HEAP_PAGES * PAGE);
	STORY_STACK(story, "mmap (libc.so.6)", "own_buffer (app)");
	story_mmap(story, AT, MIB);
	story_touch(story, AT, MIB);
	assert_int_equal(
		number_at(story_table(story, "heap", "heap_processes"), 0, "resident_bytes"), 0);
	story_end(story);
}

static void idle_age_grows_with_each_window_and_a_touch_ends_it(void **state UNUSED)
{
	struct story *story = story_begin(NULL, NULL);

	STORY_STACK(story, "table (app)");
	story_mmap(story, AT, 4 * MIB);
	story_touch(story, AT, 4 * PAGE);
	story_touch(story, AT + 2 * MIB, PAGE);
	for (uint64_t window = 0; window < 5; window++) {
		STORY_SEND(story, EVENT_TOUCHED, .touched = { AT, { window == 2 ? 0xf3 : 0xf1 } });
		STORY_SEND(story, EVENT_TOUCHED, .touched = { AT + 2 * MIB, { 1 } });
		STORY_SEND(story, EVENT_PERIOD, .period = { NS_PER_SECOND, 0 });
	}

	const struct table *table = story_table(story, "heat", "working_set");

	assert_int_equal(number_at(table, 0, "touched_bytes"), 2 * PAGE);
	assert_int_equal(number_at(table, 0, "touched_2m_entries"), 2);
	table = story_table(story, "heat", "cold_stacks");
	assert_int_equal(number_at(table, 0, "cold_bytes"), 3 * PAGE);
	assert_int_equal(number_at(table, 0, "idle_ns"), (2 + 5 + 5) * NS_PER_SECOND / 3);
	story_end(story);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(with_every_block_picked_the_pages_are_exact),
		cmocka_unit_test(a_sample_has_no_bias_and_its_stated_error_holds),
		cmocka_unit_test(pages_from_before_the_watch_are_neither_pinned_nor_returnable),
		cmocka_unit_test(memory_that_is_mapped_where_a_block_was_is_no_heap),
		cmocka_unit_test(idle_age_grows_with_each_window_and_a_touch_ends_it),
	};

	return cmocka_run_group_tests_name("usage", tests, NULL, NULL);
}
