/* Processes as the summary, maps and health views list them. */
#include "model/mirror.h"
#include "model/toy_kernel.h"

static const struct table *summary_of(struct story *story)
{
	return story_table(story, "summary", "summary");
}

static void an_interval_has_its_own_rates_exits_and_losses(void **state)
{
	struct toy *toy = *state;
	struct story *story = toy->story;

	story->in_interval = true;
	toy_mmap(toy, 0, 100, RW, 0);
	toy_touch(toy, 0, 10);
	story->now_ns = NS_PER_SECOND;
	STORY_SEND(story, EVENT_TICK, .tick = { 1 });
	model_begin_interval(story->model);
	toy_touch(toy, 10, 20);
	STORY_SEND(story, EVENT_LOSS, .loss = { LOSS_FAULTS, LOSS_RING_FULL, 40 });
	STORY_SEND(story, EVENT_FAULT_TOTALS, .fault_totals = { 70, 2 });
	free(toy_fork(toy, TARGET + 1));
	STORY_SEND(story, EVENT_EXIT, .exit = { 0 });
	story->now_ns = 3 * NS_PER_SECOND;

	const struct table *table = summary_of(story);

	assert_int_equal(table_row_count(table), 2);
	assert_int_equal(number_at(table, 0, "minor_faults"), 70);
	assert_float_equal(real_at(table, 0, "minor_faults_per_second"), 30, 1e-6);
	assert_int_equal(number_at(table, 0, "rss_change_bytes"), 20 * PAGE);
	assert_int_equal(number_at(table, 0, "lost_events"), 40);
	assert_true(has_note(table, "--buffer"));
	assert_int_equal(number_at(table, 1, "rss_bytes"), 30 * PAGE);

	model_begin_interval(story->model);
	table = summary_of(story);
	assert_int_equal(table_row_count(table), 1);
	assert_int_equal(number_at(table, 0, "lost_events"), 0);
	story->in_interval = false;
	assert_int_equal(table_row_count(summary_of(story)), 2);
	assert_int_equal(number_at(story_table(story, "health", "health"), 0, "lost_faults"), 40);
}

static void health_names_the_buffer_only_when_it_helps(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	STORY_SEND(story, EVENT_LOSS, .loss = { LOSS_BLOCK_IO, LOSS_KERNEL_BUSY, 3 });
	STORY_SEND(story, EVENT_RESYNC, .cpu = 0);
	STORY_SEND(story, EVENT_RSS_CHECK, .rss_check = { 9 * PAGE });
	STORY_SEND(story, EVENT_RSS_CHECK, .rss_check = { -(int64_t)PAGE });

	const struct table *health = story_table(story, "health", "health");

	assert_true(has_note(health, "block 3"));
	assert_false(has_note(health, "--buffer"));
	assert_int_equal(number_at(health, 0, "events"), story->events);
	assert_int_equal(number_at(health, 0, "resyncs"), 1);
	assert_int_equal(number_at(health, 0, "unexplained_rss_bytes"), PAGE);
}

static void health_counts_what_a_damaged_log_lost(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	STORY_SEND(story, EVENT_LOSS, .loss = { .cause = LOSS_LOG_DAMAGED, .count = 7 });

	const struct table *health = story_table(story, "health", "health");

	assert_int_equal(number_at(health, 0, "lost_events"), 7);
	assert_int_equal(number_at(health, 0, "lost_log_damaged"), 7);
	assert_int_equal(number_at(health, 0, "lost_tasks"), 0);
	assert_true(has_note(health, "damage in the log"));
	assert_false(has_note(health, "still right") || has_note(health, "too busy"));
}

static void sharers_change_one_address_space(void **state)
{
	struct toy *toy = *state;
	struct story *story = toy->story;
	struct mirror_totals totals;

	toy_mmap(toy, 0, 100, RW, 0);
	story_spawn(story, TARGET + 1, true, true);
	story_fault(story, toy_address(0), FAULT_WRITTEN, 12);
	assert_int_equal(table_row_count(summary_of(story)), 1);
	assert_int_equal(table_row_count(story_table(story, "maps", "vmas")), 1);

	story_spawn(story, TARGET + 2, true, false);
	story_fault(story, toy_address(1), FAULT_WRITTEN, 12);
	assert_int_equal(column_sum(summary_of(story), "rss_bytes"), 4 * PAGE);
	assert_int_equal(number_at(story_table(story, "summary", "summary_total"), 0, "rss_bytes"),
			 2 * PAGE);

	STORY_SEND(story, EVENT_EXEC, .exec = { "other" });
	assert_true(mirror_totals(story->model, TARGET + 2, &totals) && totals.vmas == 0);
	assert_true(mirror_totals(story->model, TARGET, &totals) && totals.rss_bytes == 2 * PAGE);

	story_switch_to(story, TARGET);
	STORY_SEND(story, EVENT_EXIT, .exit = { 0 });
	story_switch_to(story, TARGET + 1);
	story_fault(story, toy_address(2), FAULT_WRITTEN, 12);
	assert_int_equal(number_at(story_table(story, "maps", "vmas"), 0, "resident_bytes"),
			 2 * PAGE);
}

static void counters_survive_read_backs_splits_and_merges(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, 100, RW, 0);
	toy_touch(toy, 0, 30);
	toy->story->now_ns = 4 * NS_PER_SECOND;
	toy_mmap(toy, 100, 1, PROT_READ, 1);
	toy_mprotect(toy, 20, 80, PROT_READ);

	const struct table *vmas = story_table(toy->story, "maps", "vmas");

	assert_int_equal(number_at(vmas, 0, "faults"), 20);
	assert_int_equal(number_at(vmas, 1, "faults"), 10);
	assert_string_equal(text_at(vmas, 1, "perms"), "r--p");
	toy_mprotect(toy, 20, 80, RW);
	vmas = story_table(toy->story, "maps", "vmas");
	assert_int_equal(number_at(vmas, 0, "faults"), 30);
	assert_int_equal(number_at(vmas, 0, "age_ns"), 4 * NS_PER_SECOND);
	toy_mmap(toy, 0, 100, RW, 0);
	vmas = story_table(toy->story, "maps", "vmas");
	assert_int_equal(number_at(vmas, 0, "faults") + number_at(vmas, 0, "age_ns"), 0);
}

/* From the sanitizer's runtime, whose header GCC does not ship. */
size_t __sanitizer_get_current_allocated_bytes(void);

static size_t most_memory_for_tasks(struct story *story, uint32_t first, uint32_t count)
{
	size_t most = 0;

	for (uint32_t id = first; id < first + count; id++) {
		story->now_ns += NS_PER_SECOND;
		story_switch_to(story, TARGET);
		story->tid = 2 * id;
		STORY_SEND(story, EVENT_THREAD, .thread = { "worker" });
		STORY_SEND(story, EVENT_THREAD_EXIT, .cpu = 0);
		story_spawn(story, 2 * id + 1, false, false);
		story_vma(story, CAUSE_EXEC, (struct vma_info){ GIB, 2 * GIB, .flags = ANON_RW });
		story_fault(story, GIB, FAULT_WRITTEN, 12);
		STORY_SEND(story, EVENT_EXIT, .exit = { 0 });
		most = MAX(most, __sanitizer_get_current_allocated_bytes());
	}
	return most;
}

static void thousands_of_children_fold_into_others(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	/* Old rows go in batches, so it is the highest mark that must stop rising. */
	size_t first_half = most_memory_for_tasks(story, 1000, 15000);

	assert_in_range(most_memory_for_tasks(story, 16000, 15000), 0, first_half + 64 * KIB);

	const struct table *table = summary_of(story);

	assert_int_equal(table_row_count(table), EXITED_PROCESSES_MAX + 2);
	assert_int_equal(column_sum(table, "minor_faults"), 30000);
	assert_int_equal(number_at(table, row_with(table, "comm", "(others)"), "processes"),
			 30000 - EXITED_PROCESSES_MAX);
	assert_true(has_note(story_table(story, "growth", "stacks"), "whose maps were not kept"));
}

static void memory_follows_vmas_and_resident_size(void **state)
{
	struct story *story = ((struct toy *)*state)->story;
	size_t before = __sanitizer_get_current_allocated_bytes();

	for (uint64_t at = GIB; at < GIB + 20000 * PAGE; at += 2 * PAGE) {
		STORY_SEND(story, EVENT_MAP_CALL,
			   .map_call = { MAP_CALL_MMAP, .address = at, .length = PAGE });
		story_vma(story, CAUSE_CALL,
			  (struct vma_info){
				  at, at + PAGE, .flags = VMA_FILE | VMA_READ,
				  .name = "/a/long/path/that/all/of/them/have/in/common" });
	}
	assert_true(__sanitizer_get_current_allocated_bytes() - before < 30000 * 260);

	before = __sanitizer_get_current_allocated_bytes();
	story_vma(story, CAUSE_INITIAL,
		  (struct vma_info){ 2 * GIB, 64000 * GIB, .flags = ANON_RW });
	for (uint64_t at = 2 * GIB; at < 6 * GIB; at += 2 * MIB)
		story_pages(story, CAUSE_INITIAL, PAGES_LISTED, at, at + 2 * MIB, 0);
	assert_true(__sanitizer_get_current_allocated_bytes() - before < 4 * 100 * KIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TOY_TEST(an_interval_has_its_own_rates_exits_and_losses),
		TOY_TEST(health_names_the_buffer_only_when_it_helps),
		TOY_TEST(health_counts_what_a_damaged_log_lost),
		TOY_TEST(sharers_change_one_address_space),
		TOY_TEST(counters_survive_read_backs_splits_and_merges),
		TOY_TEST(thousands_of_children_fold_into_others),
		TOY_TEST(memory_follows_vmas_and_resident_size),
	};

	return cmocka_run_group_tests_name("summary", tests, NULL, NULL);
}
