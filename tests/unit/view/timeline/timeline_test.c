/* What happens over time: operations, series, peaks, limits, stalls and the list of events. */
#include <errno.h>
#include <stdio.h>

#include "model/toy_kernel.h"

/* The counts so far of alloc, free, resize, relocation, access_change and flag_change. */
static void check_operations(const struct toy *toy, const char *expected)
{
	static const char *const keys[] = { "alloc",      "free",          "resize",
					    "relocation", "access_change", "flag_change" };
	const struct table *table = story_table(toy->story, "timeline", "operations");
	char counts[ARRAY_SIZE(keys) + 1] = "";

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		counts[i] = (char)('0' + column_sum(table, keys[i]));
	assert_string_equal(counts, expected);
}

static void each_change_to_a_vma_is_one_operation(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 10, 10, RW, 0);
	toy_mmap(toy, 20, 10, RW, 0); /* merges */
	check_operations(toy, "200000");
	toy_mprotect(toy, 12, 2, PROT_READ); /* splits twice */
	toy_mprotect(toy, 12, 2, PROT_READ); /* changes nothing */
	toy_mprotect(toy, 10, 20, RW);
	check_operations(toy, "200020");
	toy_madvise(toy, 12, 2, MADV_DONTFORK);
	toy_madvise(toy, 12, 2, MADV_DOFORK);
	toy_madvise(toy, 12, 2, MADV_DONTNEED);
	check_operations(toy, "200022");
	toy_munmap(toy, 20, 10);
	check_operations(toy, "210022");
	toy_munmap(toy, 18, 2);
	toy_mremap(toy, 10, 8, 10, 16);
	check_operations(toy, "212022");
	toy_mremap(toy, 10, 16, 100, 32);
	check_operations(toy, "212122");
	toy_mmap(toy, 100, 32, RW, 0); /* over one that looks the same */
	check_operations(toy, "322122");
	free(toy_fork(toy, TARGET + 1));
	check_operations(toy, "422122");
}

static void origins_come_from_frames(void **state)
{
	static const struct {
		enum origin origin;
		const char *frames[4];
	} cases[] = {
		{ ORIGIN_LINKER,
		  { "mmap (ld-linux-x86-64.so.2)", "dlopen (libc.so.6)", "main (a)" } },
		{ ORIGIN_ALLOCATOR,
		  { "brk (libc.so.6)", "libc.so.6+0x96c", "malloc (libc.so.6)", "f (a)" } },
		{ ORIGIN_ALLOCATOR, { "mmap (libc.so.6)", "libjemalloc.so.2+0x94b", "f (a)" } },
		{ ORIGIN_ALLOCATOR, { "__mmap (a)", "sysmalloc (a)", "main (a)" } },
		{ ORIGIN_LIBC, { "mmap (libc.so.6)", "pthread_create (libc.so.6)", "main (a)" } },
		{ ORIGIN_APPLICATION, { "brk (libc.so.6)", "sbrk (libc.so.6)", "main (a)" } },
		{ ORIGIN_APPLICATION,
		  { "munmap (libc.so.6)", "free_table (a)", "free (libc.so.6)" } },
		{ ORIGIN_APPLICATION, { "runtime.sysMmap (a)" } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t depth = 0;

		while (depth < ARRAY_SIZE(cases[i].frames) && cases[i].frames[depth])
			depth++;
		assert_int_equal(origin_of_frames(cases[i].frames, depth), cases[i].origin);
	}
}

static void without_a_stack_the_instruction_gives_the_origin(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	story_vma(story, CAUSE_INITIAL,
		  (struct vma_info){ GIB, GIB + MIB, .flags = VMA_FILE | VMA_EXEC,
				     .name = "/lib/ld-linux-aarch64.so.1" });
	STORY_SEND(story, EVENT_MAP_CALL,
		   .map_call = { MAP_CALL_MMAP, 0, 2 * GIB, PAGE, .instruction = GIB + 5 });
	story_vma(story, CAUSE_CALL,
		  (struct vma_info){ 2 * GIB, 2 * GIB + PAGE, .flags = ANON_RW });

	const struct table *table = story_table(story, "timeline", "operations");

	assert_int_equal(table_row_count(table), 1);
	assert_string_equal(text_at(table, 0, "origin"), "dynamic_linker");
}

static void a_peak_is_the_first_moment_of_the_maximum(void **state)
{
	struct toy *toy = *state;
	const struct model *model = toy->story->model;

	toy_mmap(toy, 0, 100, RW, 0);

	uint64_t at_vm = toy->story->events;

	toy_mmap(toy, 1000, 5000, PROT_NONE, 0); /* not counted */
	toy_touch(toy, 0, 10);

	uint64_t at_rss = toy->story->events;

	toy_munmap(toy, 5, 1);

	uint64_t at_vmas = toy->story->events;

	toy_mmap(toy, 5, 1, RW, 0);
	toy_touch(toy, 5, 1);
	toy_munmap(toy, 50, 1);
	assert_int_equal(model_events_at_peak(model, PEAK_VM), at_vm);
	assert_int_equal(model_events_at_peak(model, PEAK_RSS), at_rss);
	assert_int_equal(model_events_at_peak(model, PEAK_VMAS), at_vmas);
}

static void the_state_at_attach_peaks_only_when_it_is_whole(void **state)
{
	struct story *story = ((struct toy *)*state)->story;

	story_vma(story, CAUSE_INITIAL, (struct vma_info){ GIB, 2 * GIB, .flags = ANON_RW });
	story_pages(story, CAUSE_INITIAL, PAGES_HUGE, GIB, GIB + 2 * MIB, 21);
	STORY_SEND(story, EVENT_READY, .cpu = 0);
	assert_int_equal(model_events_at_peak(story->model, PEAK_VM), story->events);
	story->in_interval = true;
	assert_int_equal(number_at(story_table(story, "summary", "summary"), 0, "rss_change_bytes"),
			 0);
}

static void ratio_percentiles_are_weighted_by_time(void **state)
{
	static const double expected[] = { 0.1, 0.1, 0.5, 1 };
	struct toy *toy = *state;

	toy_mmap(toy, 0, 100, RW, 0);
	toy_touch(toy, 0, 10);
	toy->story->now_ns = 96 * NS_PER_SECOND;
	toy_touch(toy, 0, 50);
	toy->story->now_ns = 98 * NS_PER_SECOND;
	toy_touch(toy, 0, 100);
	toy->story->now_ns = 100 * NS_PER_SECOND;

	const struct table *table = story_table(toy->story, "timeline", "resident_ratio");

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_float_equal(real_at(table, i, "resident_ratio"), expected[i], 1e-6);
	table = story_table(toy->story, "timeline", "series");
	assert_int_equal(number_at(table, 1, "nonresident_bytes"), 50 * PAGE);
}

static void a_series_of_days_stays_short_and_keeps_its_spike(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, 100, RW, 0);
	for (unsigned minute = 0; minute < 5000; minute++) {
		toy->story->now_ns += 60 * NS_PER_SECOND;
		toy_touch(toy, 0, minute == 1234 ? 77 : 2);
		toy_madvise(toy, 1, 99, MADV_DONTNEED);
	}

	const struct table *series = story_table(toy->story, "timeline", "series");
	size_t spikes = 0;

	assert_in_range(table_row_count(series), SERIES_MAX_POINTS / 4, SERIES_MAX_POINTS);
	for (size_t row = 0; row < table_row_count(series); row++)
		spikes += number_at(series, row, "max_rss_bytes") == 77 * PAGE;
	assert_int_equal(spikes, 1);
}

static void limits_name_the_splitter_the_time_left_and_the_failure(void **state)
{
	struct start_event start = story_usual_start;

	(void)state;
	start.max_map_count = 1000;

	struct story *story = story_begin(NULL, &start);
	struct toy *toy = toy_create(story, 2048);

	toy_mmap(toy, 0, 2000, RW, 0);
	STORY_SEND(story, EVENT_MAP_CALL,
		   .map_call = { MAP_CALL_MLOCK, ENOMEM, toy_address(1999), .length = 2 * PAGE });
	STORY_STACK(story, "splitter (app)");
	for (size_t page = 1; page < 998; page += 2) {
		story->now_ns += 100 * NS_PER_MS;
		toy_mprotect(toy, page, 1, PROT_NONE);
		if (page != 499)
			continue;

		const struct table *counts = story_table(story, "limits", "map_count");

		assert_float_equal(real_at(counts, 0, "vmas_per_second"), 20, 0.2);
		/* 250 splits have made 501 VMAs, so 499 are left, at 20 a second. */
		assert_in_range(number_at(counts, 0, "time_left_ns") / NS_PER_MS, 24949, 24951);
	}
	STORY_SEND(story, EVENT_MAP_CALL,
		   .map_call = { MAP_CALL_MUNMAP, ENOMEM, toy_address(1500), .length = PAGE });

	const struct table *table = story_table(story, "limits", "vma_stacks");

	assert_int_equal(number_at(table, row_with(table, "frames", "splitter"), "splits"), 998);
	table = story_table(story, "limits", "failed_calls");
	assert_string_equal(text_at(table, 0, "error"), "ENOMEM");
	assert_non_null(strstr(text_at(table, row_with(table, "call", "munmap"), "reason"),
			       "max_map_count"));
	assert_non_null(
		strstr(text_at(table, row_with(table, "call", "mlock"), "reason"), "not mapped"));
	free(toy);
	story_end(story);
}

static void stalls_scale_the_timed_faults_and_keep_the_worst(void **state)
{
	struct toy *toy = *state;

	toy_mmap(toy, 0, 200, PROT_READ, 1);
	STORY_SEND(toy->story, EVENT_THREAD, .thread = { "reader" });
	for (uint64_t page = 0; page < 200; page++) {
		toy->story->now_ns += 1000;
		STORY_SEND(toy->story, EVENT_FAULT,
			   .fault = { toy_address(page), FAULT_MAJOR, 12,
				      .latency_ns = page % 2 ? 0 : 100 + page });
	}

	const struct table *table = story_table(toy->story, "stalls", "fault_latency");

	assert_string_equal(text_at(table, 0, "kind"), "file_read");
	assert_int_equal(number_at(table, 0, "timed"), 100);
	/* The timed ones took 19,900 ns, and each of the others is like one that came before it. */
	assert_in_range(number_at(table, 0, "total_ns"), 19900 + 100 * 100, 2 * 19900);
	assert_in_range(number_at(table, 0, "p50_ns"), 150, 200);
	table = story_table(toy->story, "stalls", "worst_faults");
	assert_int_equal(table_row_count(table), DEFAULT_WORST_STALLS);
	assert_int_equal(number_at(table, 9, "latency_ns"), 280);
	assert_string_equal(text_at(table, 0, "name"), "/data/table");
	assert_string_equal(text_at(table, 0, "comm"), "reader");
}

static void check_events(struct filter filter, const char *expected)
{
	struct story *story = story_begin(&(struct model_options){ .filter = filter }, NULL);
	struct toy *toy = toy_create(story, 100);
	char listed[256] = "";

	story->stream = view_find("events");
	toy_mmap(toy, 0, 10, RW, 0);
	toy_mmap(toy, 20, 10, RW, 1);
	toy_touch(toy, 21, 1);
	toy_madvise(toy, 20, 10, MADV_DONTNEED);
	story->tid = 7;
	story_fault(story, toy_address(1), 0, 0);
	STORY_SEND(story, EVENT_EXIT, .exit.status = 9);
	for (size_t row = 0, used = 0; row < table_row_count(story->streamed); row++)
		used += snprintf(listed + used, sizeof(listed) - used, "%s ",
				 text_at(story->streamed, row, "event"));
	assert_string_equal(listed, expected);
	free(toy);
	story_end(story);
}

static void events_are_listed_as_the_filter_says(void **state)
{
	(void)state;
	check_events((struct filter){ 0 }, "mmap mmap mapped fault madvise pages fault exit ");
	check_events((struct filter){ .kinds = ACTIVITY_TASK | ACTIVITY_PAGES }, "pages exit ");
	check_events((struct filter){ .file = "tab*" }, "mapped fault madvise pages ");
	check_events((struct filter){ .tids = (uint32_t[]){ 7 }, .tid_count = 1 }, "fault exit ");
	check_events((struct filter){ .address = { true, toy_address(1), toy_address(2) } },
		     "mmap fault ");
}

static void an_exit_says_how_it_came_about(void **state)
{
	static const struct {
		struct exit_event exit;
		const char *detail;
	} cases[] = {
		{ { .status = 3 << 8 }, "status 3" },
		{ { .status = 9, .oom_killed = true }, "signal 9, from the OOM killer" },
		{ { .moved_away = true }, "from the cgroup only; it runs on" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct story *story = story_begin(NULL, NULL);

		story->stream = view_find("events");
		STORY_SEND(story, EVENT_EXIT, .exit = cases[i].exit);
		assert_string_equal(text_at(story->streamed, 0, "detail"), cases[i].detail);
		story_end(story);
	}
}

static void a_process_found_in_a_cgroup_is_attached_to(void **state UNUSED)
{
	struct story *story = story_begin(NULL, NULL);

	story->stream = &events_view;
	story_switch_to(story, 200);
	STORY_SEND(story, EVENT_PROCESS, .process = { PROCESS_FOUND, .comm = "found" });
	assert_string_equal(text_at(story->streamed, 0, "event"), "attach");
	story_end(story);
}

static void a_brief_start_gives_no_time_left(void **state)
{
	struct story *story = story_begin(NULL, NULL);
	struct toy *toy = toy_create(story, 100);

	(void)state;
	for (size_t page = 0; page < 40; page += 2) {
		story->now_ns += NS_PER_MS;
		toy_mmap(toy, page, 1, RW, 0);
	}
	assert_true(is_null_at(story_table(story, "limits", "map_count"), 0, "time_left_ns"));
	story->now_ns += NS_PER_SECOND;
	toy_mmap(toy, 50, 1, RW, 0);
	assert_false(is_null_at(story_table(story, "limits", "map_count"), 0, "time_left_ns"));
	free(toy);
	story_end(story);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TOY_TEST(each_change_to_a_vma_is_one_operation),
		cmocka_unit_test(origins_come_from_frames),
		TOY_TEST(without_a_stack_the_instruction_gives_the_origin),
		TOY_TEST(a_peak_is_the_first_moment_of_the_maximum),
		TOY_TEST(the_state_at_attach_peaks_only_when_it_is_whole),
		TOY_TEST(ratio_percentiles_are_weighted_by_time),
		TOY_TEST(a_series_of_days_stays_short_and_keeps_its_spike),
		cmocka_unit_test(limits_name_the_splitter_the_time_left_and_the_failure),
		TOY_TEST(stalls_scale_the_timed_faults_and_keep_the_worst),
		cmocka_unit_test(events_are_listed_as_the_filter_says),
		cmocka_unit_test(an_exit_says_how_it_came_about),
		cmocka_unit_test(a_process_found_in_a_cgroup_is_attached_to),
		cmocka_unit_test(a_brief_start_gives_no_time_left),
	};

	return cmocka_run_group_tests_name("timeline", tests, NULL, NULL);
}
