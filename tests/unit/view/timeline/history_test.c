#include "model/story.h"

#define BASE GIB

static struct story *begin(void)
{
	struct story *story = story_begin(NULL, NULL);

	model_keep_history(story->model);
	story_send(story, (struct event){ .type = EVENT_READY });
	return story;
}

static void map(struct story *story, uint64_t start, uint64_t length)
{
	story_vma(story, CAUSE_CALL,
		  (struct vma_info){ .start = start, .end = start + length, .flags = ANON_RW });
}

static void unmap(struct story *story, uint64_t start, uint64_t length)
{
	STORY_SEND(story, EVENT_VMAS, .vmas = { CAUSE_CALL, start, start + length, 0, NULL });
}

static void touch(struct story *story, uint64_t start, uint64_t length)
{
	for (uint64_t at = start; at < start + length; at += PAGE)
		story_fault(story, at, FAULT_WRITTEN, SMALLEST_PAGE_SHIFT);
}

static void periods_count_every_fault_in_its_own_time(void **state)
{
	struct story *story = begin();
	uint64_t times_ns[3000];
	uint64_t seed = 1;

	(void)state;
	map(story, BASE, GIB);
	for (size_t i = 0; i < ARRAY_SIZE(times_ns); i++) {
		story->now_ns += random_below(&seed, i % 500 ? NS_PER_MS : 100 * NS_PER_SECOND);
		times_ns[i] = story->now_ns;
		touch(story, BASE + i * PAGE, PAGE);
	}

	const struct table *periods = story_table(story, "history", "periods");
	size_t last = table_row_count(periods) - 1;
	size_t faults = 0;

	assert_in_range(last, HISTORY_PERIODS_MAX / 2, HISTORY_PERIODS_MAX);
	for (size_t row = 0; row <= last; row++) {
		uint64_t end_ns = number_at(periods, row, "time_ns");

		while (faults < ARRAY_SIZE(times_ns) && (times_ns[faults] < end_ns || row == last))
			faults++;
		assert_int_equal(number_at(periods, row, "minor_faults"), faults);
		assert_int_equal(number_at(periods, row, "max_rss_bytes"), faults * PAGE);
	}
	story_end(story);
}

static void a_brief_peak_outlasts_a_year(void **state)
{
	struct story *story = begin();

	(void)state;
	map(story, BASE, MIB);
	touch(story, BASE, MIB);
	unmap(story, BASE, MIB);
	story->now_ns = NS_PER_SECOND * 86400 * 365;
	map(story, BASE, PAGE);

	const struct table *periods = story_table(story, "history", "periods");

	assert_int_equal(number_at(periods, 0, "max_rss_bytes"), MIB);
	assert_int_equal(column_sum(periods, "max_rss_bytes"), MIB);
	story_end(story);
}

static void shades_say_where_a_region_is_resident(void **state)
{
	struct story *story = begin();

	(void)state;
	map(story, BASE, 32 * MIB);
	touch(story, BASE, 2 * MIB + PAGE);
	touch(story, BASE + 31 * MIB, MIB - PAGE);
	assert_string_equal(text_at(story_table(story, "history", "picture_regions"), 0, "shades"),
			    "99100000000000000000000000000008");
	story_end(story);
}

static void many_vmas_merge_evenly_and_large_ones_stay_apart(void **state)
{
	struct story *story = begin();

	(void)state;
	for (uint64_t i = 0; i < 20000; i++)
		map(story, BASE + 2 * i * PAGE, PAGE);
	map(story, 2 * GIB, GIB);

	const struct table *regions = story_table(story, "history", "picture_regions");
	size_t last = table_row_count(regions) - 1;

	assert_int_equal(last + 1, 4096);
	assert_int_equal(column_sum(regions, "vmas"), 20001);
	assert_int_equal(column_sum(regions, "vm_bytes"), 20000 * PAGE + GIB);
	assert_int_equal(number_at(regions, last, "vm_bytes"), GIB);
	for (size_t row = 0; row < last; row++)
		assert_in_range(number_at(regions, row, "vmas"), 1, 8);
	story_end(story);
}

static int64_t sum_at(const struct table *regions, const char *key, int64_t time_ns)
{
	int64_t sum = 0;

	for (size_t row = 0; row < table_row_count(regions); row++)
		if (number_at(regions, row, "first_ns") <= time_ns &&
		    time_ns <= number_at(regions, row, "last_ns"))
			sum += number_at(regions, row, key);
	return sum;
}

static void change_at_random(struct story *story, uint64_t *seed)
{
	uint64_t start = BASE + random_below(seed, 24) * MIB;

	unmap(story, start, MIB);
	map(story, start, (16 + random_below(seed, 100)) * PAGE);
	touch(story, start, random_below(seed, 16) * PAGE);
}

static void each_picture_is_the_map_of_its_moment(void **state)
{
	struct story *story = begin();
	struct sizes truth[1000];
	uint64_t seed = 2;
	uint64_t peak = 0;
	uint64_t peak_shown = 0;

	(void)state;
	for (size_t second = 0; second < ARRAY_SIZE(truth); second++) {
		story->now_ns = second * NS_PER_SECOND;
		change_at_random(story, &seed);
		truth[second] = model_processes(story->model)->commons.usage.all;
		peak = MAX(peak, truth[second].rss_bytes);
	}

	const struct table *pictures = story_table(story, "history", "pictures");
	const struct table *regions = report_find_table(&story->report, "picture_regions");

	assert_in_range(table_row_count(pictures), HISTORY_FRAMES_MAX / 2, HISTORY_FRAMES_MAX);
	for (size_t row = 0; row < table_row_count(pictures); row++) {
		int64_t time_ns = number_at(pictures, row, "time_ns");
		const struct sizes *then = &truth[time_ns / NS_PER_SECOND];

		assert_int_equal(sum_at(regions, "vmas", time_ns), then->vmas);
		assert_int_equal(sum_at(regions, "vm_bytes", time_ns), then->vm_bytes);
		assert_int_equal(sum_at(regions, "rss_bytes", time_ns), then->rss_bytes);
		peak_shown = MAX(peak_shown, then->rss_bytes);
	}
	assert_true(peak_shown >= peak * 9 / 10);
	story_end(story);
}

static void a_map_that_stands_still_has_one_row_a_region(void **state)
{
	struct story *story = begin();

	(void)state;
	map(story, BASE, MIB);
	for (uint64_t tick = 1; tick < 100; tick++) {
		story->now_ns += NS_PER_SECOND;
		STORY_SEND(story, EVENT_TICK, .tick = { tick });
	}
	assert_int_equal(table_row_count(story_table(story, "history", "pictures")), 2);
	assert_int_equal(table_row_count(story_table(story, "history", "picture_regions")), 1);
	story_end(story);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(periods_count_every_fault_in_its_own_time),
		cmocka_unit_test(a_brief_peak_outlasts_a_year),
		cmocka_unit_test(shades_say_where_a_region_is_resident),
		cmocka_unit_test(many_vmas_merge_evenly_and_large_ones_stay_apart),
		cmocka_unit_test(each_picture_is_the_map_of_its_moment),
		cmocka_unit_test(a_map_that_stands_still_has_one_row_a_region),
	};

	return cmocka_run_group_tests_name("history", tests, NULL, NULL);
}
