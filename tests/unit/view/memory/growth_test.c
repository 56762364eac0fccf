/* The growth and churn views on the field cases: arenas, huge pages, fork, reclaim and swap. */
#include "model/memory/advice.h"
#include "model/toy_kernel.h"

static int64_t cause(const struct toy *toy, const char *name)
{
	const struct table *causes = story_table(toy->story, "growth", "growth_causes");

	return number_at(causes, row_with(causes, "cause", name), "bytes");
}

static void a_creator_survives_splits_merges_and_mremap(void **state)
{
	struct toy *toy = *state;

	STORY_STACK(toy->story, "mmap (libc.so.6)", "malloc (libc.so.6)", "b (app)", "main (app)");
	toy_mmap(toy, 0, 100, RW, 0);
	toy->story->now_ns = 2 * NS_PER_SECOND;
	STORY_STACK(toy->story, "neighbour (app)");
	toy_mmap(toy, 100, 50, RW, 0);
	STORY_STACK(toy->story, "meddler (app)");
	toy_touch(toy, 0, 150);
	toy_mprotect(toy, 10, 10, PROT_NONE);
	toy_mprotect(toy, 10, 10, RW);
	toy_mremap(toy, 0, 100, 1003, 120);
	toy_munmap(toy, 1003, 30);
	toy->story->now_ns = 5 * NS_PER_SECOND;

	const struct table *stacks = story_table(toy->story, "growth", "stacks");

	assert_int_equal(table_row_count(stacks), 2);
	assert_int_equal(row_with(stacks, "frames", "b "), 0);
	assert_int_equal(number_at(stacks, 0, "resident_bytes"), 70 * PAGE);
	assert_int_equal(number_at(stacks, 0, "mapped_bytes"), 90 * PAGE);
	assert_int_equal(number_at(stacks, 0, "age_ns"), 5 * NS_PER_SECOND);
	assert_int_equal(number_at(stacks, 1, "resident_bytes"), 50 * PAGE);
	assert_int_equal(number_at(stacks, 1, "age_ns"), 3 * NS_PER_SECOND);
	assert_int_equal(cause(toy, "first_touch"), 150 * PAGE);
	assert_int_equal(cause(toy, "released"), -30 * PAGE);
}

static void a_mapping_that_mremap_resizes_still_counts_once(void **state)
{
	struct toy *toy = *state;

	STORY_STACK(toy->story, "buffer (app)");
	for (size_t page = 0; page < 40; page += 10)
		toy_mmap(toy, page, 10, RW, 0);
	toy_mremap(toy, 0, 10, 1000, 80);
	toy_mremap(toy, 1000, 80, 1000, 160);
	toy_mremap(toy, 10, 10, 10, 1);
	toy_mremap(toy, 20, 10, 20, 1);
	toy_mremap(toy, 35, 5, 2000, 50);
	assert_int_equal(number_at(story_table(toy->story, "growth", "stacks"), 0, "mappings"), 4);
}

static void memory_that_was_mapped_writable_is_no_arena(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, PAGES(4 * MIB), RW, 0);
	toy_mmap(toy, PAGES(4 * MIB), PAGES(60 * MIB), PROT_NONE, 0);
	assert_true(is_null_at(story_table(toy->story, "maps", "vmas"), 0, "guess"));
}

static void arenas_are_recognised_and_grow_by_mprotect(void **state)
{
	struct toy *toy = *state;

	for (size_t arena = 0; arena < PAGES(128 * MIB); arena += PAGES(64 * MIB)) {
		STORY_STACK(toy->story, "new_heap (libc.so.6)");
		toy_mmap(toy, arena, PAGES(64 * MIB), PROT_NONE, 0);
		STORY_STACK(toy->story, "grow_heap (libc.so.6)", "worker (app)");
		for (size_t page = 0; page < PAGES(4 * MIB); page += 32) {
			toy_mprotect(toy, arena + page, 32, RW);
			toy->story->stack = 0; /* the sampler takes only the first */
			toy_touch(toy, arena + page, 32);
		}
	}

	const struct table *stacks = story_table(toy->story, "growth", "stacks");

	assert_true(has_note(stacks, "8M is in 2 regions that look like glibc arenas (a guess"));
	assert_true(has_note(stacks, "grow by mprotect"));
	assert_int_equal(row_with(stacks, "frames", "worker"), 0);
	assert_string_equal(text_at(stacks, 0, "made_by"), "mprotect");
	assert_int_equal(number_at(stacks, 0, "resident_bytes"), 4 * MIB);
	assert_int_equal(number_at(stacks, 0, "mappings"), 1);
	assert_true(number_at(stacks, 0, "scaled"));

	const struct table *regions = story_table(toy->story, "growth", "growth_regions");

	assert_string_equal(text_at(regions, 0, "guess"), "glibc_arena");
	assert_int_equal(number_at(regions, 0, "change_bytes"), 8 * MIB);
}

static void a_guarded_mapping_from_before_the_trace_may_be_a_stack(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	story_vma(story, CAUSE_INITIAL, (struct vma_info){ .start = GIB, .end = GIB + PAGE });
	story_vma(story, CAUSE_INITIAL,
		  (struct vma_info){ GIB + PAGE, GIB + 8 * MIB, .flags = ANON_RW });
	story_vma(story, CAUSE_INITIAL,
		  (struct vma_info){ 3 * GIB, 3 * GIB + MIB, .flags = ANON_RW });

	const struct table *vmas = story_table(story, "maps", "vmas");

	assert_string_equal(text_at(vmas, 1, "guess"), "thread_stack");
	assert_true(is_null_at(vmas, 2, "guess"));
	assert_true(is_null_at(vmas, 1, "age_ns"));
}

static void a_call_during_the_attach_makes_only_its_own_part(void **state)
{
	struct story *story = story_begin(NULL, NULL);
	struct vma_info merged = { GIB, GIB + 9 * MIB, .flags = ANON_RW };

	(void)state;
	STORY_STACK(story, "late (app)");
	STORY_SEND(story, EVENT_MAP_CALL,
		   .map_call = { MAP_CALL_MMAP, .address = GIB, .length = MIB, .protection = RW });
	story_vma(story, CAUSE_CALL, merged);
	story_vma(story, CAUSE_INITIAL, merged);
	story_pages(story, CAUSE_INITIAL, PAGES_LISTED, GIB + 2 * MIB, GIB + 4 * MIB, 0);
	story_touch(story, GIB, MIB);

	const struct table *stacks = story_table(story, "growth", "stacks");

	assert_int_equal(number_at(stacks, row_with(stacks, "frames", "late"), "mapped_bytes"),
			 MIB);
	assert_int_equal(
		number_at(stacks, row_with(stacks, "made_by", "before_trace"), "mapped_bytes"),
		8 * MIB);
	story_end(story);
}

static void a_check_that_overtakes_a_fault_does_not_take_its_credit(void **state)
{
	struct toy *toy = *state;
	struct story *story = toy->story;

	toy_mmap(toy, 0, PAGES(4 * MIB), RW, 0);
	story_pages(story, CAUSE_AUDIT, PAGES_LISTED, TOY_BASE, TOY_BASE + 3 * PAGE, 0);
	story_pages(story, CAUSE_AUDIT, PAGES_HUGE, TOY_BASE + 2 * MIB, TOY_BASE + 4 * MIB, 21);
	story_fault(story, TOY_BASE, FAULT_WRITTEN, 12);
	story_fault(story, TOY_BASE + 3 * MIB, FAULT_WRITTEN, 21);
	/* These copy: one page has had its first fault, and the other was found long ago. */
	story_fault(story, TOY_BASE, FAULT_WRITTEN, 12);
	story->now_ns += NS_PER_SECOND;
	story_fault(story, TOY_BASE + PAGE, FAULT_WRITTEN, 12);
	assert_int_equal(cause(toy, "first_touch"), 2 * MIB + PAGE);
	assert_int_equal(cause(toy, "populate"), 2 * PAGE);

	const struct table *faults = story_table(story, "growth", "fault_stacks");

	assert_int_equal(number_at(faults, row_with(faults, "kind", "copy_on_write"), "faults"), 2);
}

static void one_fault_can_bring_a_huge_page(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, PAGES(256 * MIB), RW, 0);
	for (uint64_t at = 0; at < 256 * MIB; at += 2 * MIB)
		story_fault(toy->story, TOY_BASE + at + PAGE, FAULT_WRITTEN, 21);

	const struct table *faults = story_table(toy->story, "growth", "fault_stacks");

	assert_string_equal(text_at(faults, 0, "kind"), "huge_page");
	assert_int_equal(number_at(faults, 0, "faults"), 128);
	assert_int_equal(number_at(faults, 0, "bytes"), 256 * MIB);
	assert_int_equal(cause(toy, "first_touch"), 256 * MIB);
	assert_int_equal(column_sum(story_table(toy->story, "pages", "entries_in_use"), "entries"),
			 128);
	assert_int_equal(number_at(story_table(toy->story, "pages", "page_regions"), 0,
				   "huge_bloat_max_bytes"),
			 256 * MIB - 128 * PAGE);
}

static void what_a_check_finds_gets_its_likely_cause(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, 2048, RW, 0);
	toy_touch(toy, 0, 1);
	toy_collapse(toy, 0);
	assert_int_equal(cause(toy, "collapse"), 2 * MIB - PAGE);

	toy_reclaim(toy, 0, 10);
	assert_int_equal(cause(toy, "reclaimed"), -10 * PAGE);
	toy_touch(toy, 0, 4);
	assert_int_equal(cause(toy, "swap"), 4 * PAGE);

	toy_madvise(toy, 100, 20, MADV_FREE);
	story_pages(toy->story, CAUSE_AUDIT, PAGES_ABSENT, toy_address(100), toy_address(150), 0);
	assert_int_equal(cause(toy, "reclaimed"), -30 * PAGE);
	assert_int_equal(cause(toy, "released"), -30 * PAGE);

	story_pages(toy->story, CAUSE_AUDIT, PAGES_LISTED, toy_address(512), toy_address(519), 0);
	assert_int_equal(cause(toy, "populate"), 7 * PAGE);
	STORY_SEND(toy->story, EVENT_LOSS, .loss = { LOSS_FAULTS, LOSS_RING_FULL, 5 });
	story_pages(toy->story, CAUSE_AUDIT, PAGES_LISTED, toy_address(600), toy_address(605), 0);
	assert_int_equal(cause(toy, "unseen"), 5 * PAGE);
	STORY_SEND(toy->story, EVENT_TICK, .tick.number = 1);
	story_pages(toy->story, CAUSE_AUDIT, PAGES_LISTED, toy_address(700), toy_address(701), 0);
	assert_int_equal(cause(toy, "populate"), 8 * PAGE);
}

static void file_faults_bring_their_neighbours_or_a_copy(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, 64, RW, 1);
	story_fault(toy->story, toy_address(3), 0, 12);
	story_pages(toy->story, CAUSE_FAULT, PAGES_LISTED, toy_address(0), toy_address(16), 0);
	story_fault(toy->story, toy_address(3), FAULT_WRITTEN, 12);
	story_fault(toy->story, toy_address(40), FAULT_WRITTEN, 12);
	assert_int_equal(cause(toy, "file"), 16 * PAGE);
	assert_int_equal(cause(toy, "copy_on_write"), PAGE);
	assert_int_equal(number_at(story_table(toy->story, "maps", "vmas"), 0, "cow_faults"), 2);
}

static void children_copy_what_they_write(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, PAGES(100 * MIB), RW, 0);
	toy_touch(toy, 0, PAGES(100 * MIB));
	STORY_STACK(toy->story, "scribble (app)");
	for (uint32_t child = 1; child <= 4; child++) {
		free(toy_fork(toy, TARGET + child));
		for (size_t page = 0; page < PAGES(10 * MIB); page++)
			story_fault(toy->story, toy_address(page), FAULT_WRITTEN, 12);
	}
	STORY_SEND(toy->story, EVENT_RSS_CHECK, .rss_check = { 3 * PAGE });
	STORY_SEND(toy->story, EVENT_EXIT, .exit = { 0 });
	assert_int_equal(column_sum(story_table(toy->story, "summary", "summary"), "rss_bytes"),
			 500 * MIB);
	assert_int_equal(
		number_at(story_table(toy->story, "growth", "growth_processes"), 2, "cow_faults"),
		2560);
	assert_int_equal(cause(toy, "fork"), 400 * MIB);
	assert_int_equal(cause(toy, "unexplained"), 3 * PAGE);
	assert_int_equal(column_sum(story_table(toy->story, "growth", "growth_causes"), "bytes"),
			 400 * MIB);

	const struct table *faults = story_table(toy->story, "growth", "fault_stacks");
	size_t row = row_with(faults, "frames", "scribble");

	assert_string_equal(text_at(faults, row, "kind"), "copy_on_write");
	assert_int_equal(number_at(faults, row, "faults"), 4 * 2560);
	assert_int_equal(number_at(faults, row, "bytes"), 0);
}

/* Only the first fault of each burst is sampled, as happens after a pause. */
static void a_sample_stands_for_the_rest_of_its_burst(void **state)
{
	struct toy *toy = *state;
	const uint32_t stacks[] = { STORY_STACK(toy->story, "small (app)"),
				    STORY_STACK(toy->story, "large (app)") };
	size_t page = 0;

	toy_mmap(toy, 0, 1000, RW, 0);
	for (unsigned burst = 0; burst < 10; burst++) {
		size_t length = burst % 2 ? 90 : 10;

		toy->story->now_ns += 10 * NS_PER_MS;
		toy->story->stack = stacks[burst % 2];
		toy_touch(toy, page, 1);
		toy->story->stack = 0;
		toy_touch(toy, page + 1, length - 1);
		page += length;
	}
	toy->story->now_ns += 2 * NS_PER_SECOND;
	toy_touch(toy, page, 7);

	const struct table *faults = story_table(toy->story, "growth", "fault_stacks");

	assert_int_equal(number_at(faults, row_with(faults, "frames", "large"), "faults"), 450);
	assert_int_equal(number_at(faults, row_with(faults, "frames", "small"), "faults"), 50);
	assert_true(number_at(faults, 0, "scaled") && has_note(faults, "scaled from a sample"));
	assert_int_equal(number_at(faults, 2, "faults"), 7);
	assert_true(is_null_at(faults, 2, "truncated"));
}

static void an_unsampled_mapping_is_blamed_on_no_code(void **state)
{
	struct toy *toy = *state;

	STORY_STACK(toy->story, "tidy (app)");
	toy_mmap(toy, 0, 10, RW, 0);
	toy_munmap(toy, 0, 10);
	toy->story->stack = 0;
	toy_mmap(toy, 20, 10, RW, 0);

	const struct table *stacks = story_table(toy->story, "growth", "stacks");

	assert_int_equal(table_row_count(stacks), 1);
	assert_int_equal(table_cell(stacks, 0, "frames")->list_length, 0);
}

static void churn_pairs_the_releaser_with_the_toucher(void **state)
{
	struct toy *toy = *state;
	uint32_t toucher = STORY_STACK(toy->story, "toucher (app)");
	uint32_t trimmer = STORY_STACK(toy->story, "trimmer (app)");

	toy_mmap(toy, 0, 2000, RW, 0);
	for (int round = 0; round < 3; round++) {
		toy->story->stack = toucher;
		toy_touch(toy, 0, 600);
		toy->story->stack = trimmer;
		toy_madvise(toy, 0, 1000, MADV_DONTNEED);
	}
	toy->story->stack = toucher;
	toy_touch(toy, 1500, 40);
	toy_madvise(toy, 1500, 100, MADV_FREE);
	STORY_SEND(toy->story, EVENT_FAULT,
		   .fault = { toy_address(0), FAULT_WRITTEN, 12, .latency_ns = 2000 });

	const struct table *table = story_table(toy->story, "churn", "refaults");

	assert_int_equal(number_at(table, 0, "released_bytes"), 1800 * PAGE);
	assert_int_equal(number_at(table, 0, "refaults"), 1201);
	assert_int_equal(number_at(table, 0, "refault_ns"), 1201 * 2000);
	assert_int_equal(number_at(table, 0, "lazy_bytes"), 40 * PAGE);
	table = story_table(toy->story, "churn", "release_stacks");
	assert_int_equal(number_at(table, row_with(table, "frames", "trimmer"), "calls"), 3);
	table = story_table(toy->story, "churn", "refault_stacks");
	assert_int_equal(table_row_count(table), 1);
	assert_int_equal(row_with(table, "frames", "toucher"),
			 row_with(table, "release_frames", "trimmer"));
}

static void a_window_counts_only_its_own_change(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, 100, RW, 0);
	toy_mmap(toy, 200, 100, RW, 1);
	toy_touch(toy, 0, 30);
	toy_touch(toy, 200, 8);
	model_reset_activity(toy->story->model, 0);
	toy_touch(toy, 30, 5);
	toy_munmap(toy, 200, 100);

	const struct table *regions = story_table(toy->story, "growth", "growth_regions");

	assert_int_equal(
		number_at(regions, row_with(regions, "region", "[anonymous]"), "change_bytes"),
		5 * PAGE);
	assert_int_equal(
		number_at(regions, row_with(regions, "region", "[unmapped]"), "change_bytes"),
		-8 * PAGE);
	assert_true(has_note(story_table(toy->story, "growth", "stacks"),
			     "shrank by 12K, from 152K to 140K"));
	assert_int_equal(
		number_at(story_table(toy->story, "summary", "summary"), 0, "minor_faults"), 5);
}

static void passing_buffers_do_not_make_their_old_neighbour_grow(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 100, 100, RW, 0);
	toy_touch(toy, 100, 100);
	model_reset_activity(toy->story->model, toy->story->now_ns);
	toy->story->now_ns += 2 * NS_PER_SECOND;
	for (int round = 0; round < 20; round++) {
		toy_mmap(toy, 50, 50, RW, 0);
		toy_mmap(toy, 30, 20, RW, 0);
		toy_touch(toy, 30, 70);
		toy_munmap(toy, 50, 50);
		toy_munmap(toy, 30, 20);
	}

	const struct table *regions = story_table(toy->story, "growth", "growth_regions");

	assert_int_equal(table_row_count(regions), 1);
	assert_int_equal(number_at(regions, 0, "change_bytes"), 0);
	assert_int_equal(number_at(regions, 0, "first_touch_bytes"), 0);
	assert_int_equal(number_at(regions, 0, "faults"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TOY_TEST(a_creator_survives_splits_merges_and_mremap),
		TOY_TEST(a_mapping_that_mremap_resizes_still_counts_once),
		TOY_TEST(memory_that_was_mapped_writable_is_no_arena),
		TOY_TEST(arenas_are_recognised_and_grow_by_mprotect),
		TOY_TEST(a_guarded_mapping_from_before_the_trace_may_be_a_stack),
		cmocka_unit_test(a_call_during_the_attach_makes_only_its_own_part),
		TOY_TEST(a_check_that_overtakes_a_fault_does_not_take_its_credit),
		TOY_TEST(one_fault_can_bring_a_huge_page),
		TOY_TEST(what_a_check_finds_gets_its_likely_cause),
		TOY_TEST(file_faults_bring_their_neighbours_or_a_copy),
		TOY_TEST(children_copy_what_they_write),
		TOY_TEST(a_sample_stands_for_the_rest_of_its_burst),
		TOY_TEST(an_unsampled_mapping_is_blamed_on_no_code),
		TOY_TEST(churn_pairs_the_releaser_with_the_toucher),
		TOY_TEST(a_window_counts_only_its_own_change),
		TOY_TEST(passing_buffers_do_not_make_their_old_neighbour_grow),
	};

	return cmocka_run_group_tests_name("growth", tests, NULL, NULL);
}
