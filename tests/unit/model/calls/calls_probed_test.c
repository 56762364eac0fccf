/* The call model on events as probes send them. */
#include "import/imported.h"

enum {
	MAIN = 1,
	WORK,
	HELPER,
	VFS_READ,
	FUNCTIONS
};

#define STORY(variable) CLEANUP(end) struct story *(variable) = begin()

static struct story *begin(void)
{
	static const char *const names[] = { "", "main", "work", "helper", "vfs_read" };
	struct story *story = story_begin(NULL, NULL);

	for (uint32_t id = MAIN; id < FUNCTIONS; id++)
		STORY_SEND(story, EVENT_FUNCTION,
			   .function = { id, id == VFS_READ, names[id], "", false });
	return story;
}

static void end(struct story **story)
{
	story_end(*story);
}

static void enter(struct story *story, uint64_t time_ns, uint32_t function, uint64_t stack_pointer)
{
	story->now_ns = time_ns;
	STORY_SEND(story, EVENT_FUNCTION_ENTRY,
		   .function_entry = {
			   function, { .stack_pointer = stack_pointer }, 0x400000 + time_ns });
}

static void leave(struct story *story, uint64_t time_ns, uint32_t function, uint64_t stack_pointer)
{
	story->now_ns = time_ns;
	STORY_SEND(story, EVENT_FUNCTION_EXIT,
		   .function_exit = { .function = function, .place.stack_pointer = stack_pointer });
}

static void fault(struct story *story, uint64_t time_ns, uint64_t latency_ns, uint32_t flags)
{
	story->now_ns = time_ns;
	STORY_SEND(story, EVENT_FAULT, .fault = { .flags = flags, .latency_ns = latency_ns });
}

static void faults_and_system_calls_are_children(void **state)
{
	STORY(story);

	(void)state;
	fault(story, 50, 20, 0);
	enter(story, 100, WORK, 900);
	fault(story, 200, 40, 0);
	fault(story, 300, 0, 0);
	fault(story, 310, 0, 0);
	story->now_ns = 500;
	STORY_SEND(story, EVENT_MAP_CALL, .map_call = { MAP_CALL_MUNMAP, .latency_ns = 100 });
	story->tid++;
	fault(story, 600, 0, 0);
	story->tid--;
	leave(story, 1100, WORK, 900);
	/* Those not timed get the mean of 30, or the 10 that there was room for. */
	assert_function(story, "[page fault]", 3, 80, 80);
	assert_int_equal(function_figure(story, "[page fault]", "timed"), 1);
	assert_function(story, "work", 1, 820, 1000);
	assert_tree(story, "work:1, [munmap]:1, [page fault]:3");
}

static void time_within_a_system_call_counts_once(void **state)
{
	STORY(story);

	(void)state;
	enter(story, 100, WORK, 900);
	fault(story, 150, 7, FAULT_IN_KERNEL);
	fault(story, 230, 20, FAULT_IN_KERNEL);
	enter(story, 300, VFS_READ, 0);
	fault(story, 400, 50, FAULT_IN_KERNEL | FAULT_MAJOR);
	leave(story, 500, VFS_READ, 0);
	story->now_ns = 600;
	STORY_SEND(story, EVENT_IO_CALL, .io_call = { IO_CALL_READ, .fd = 3, .latency_ns = 400 });
	leave(story, 1100, WORK, 900);
	assert_function(story, "vfs_read", 1, 150, 200);
	assert_function(story, "[read]", 1, 180, 180);
	assert_function(story, "work", 1, 593, 1000);
}

static void an_exception_unwinds_the_calls_below(void **state)
{
	STORY(story);

	(void)state;
	enter(story, 0, MAIN, 900);
	enter(story, 10, WORK, 800);
	enter(story, 20, HELPER, 700);
	enter(story, 50, WORK, 800);
	leave(story, 80, WORK, 800);
	leave(story, 100, MAIN, 900);
	assert_function(story, "main", 1, 70, 100);
	assert_function(story, "work", 1, 30, 30);
	assert_int_equal(function_figure(story, "work", "invalid"), 1);
	assert_int_equal(function_figure(story, "helper", "invalid"), 1);
}

static void a_tail_call_ends_its_caller(void **state)
{
	STORY(story);

	(void)state;
	enter(story, 0, WORK, 900);
	story->now_ns = 30;
	STORY_SEND(story, EVENT_FUNCTION_ENTRY,
		   .function_entry = { HELPER, { 0, 900, false }, 0x400000 });
	leave(story, 100, HELPER, 900);
	assert_function(story, "work", 1, 30, 100);
	assert_tree(story, "work:1, helper:1");
}

static void a_goroutine_keeps_its_stack_across_threads(void **state)
{
	STORY(story);

	(void)state;
	STORY_SEND(story, EVENT_FUNCTION_ENTRY, .function_entry = { WORK, { 7, 900, false }, 0 });
	STORY_SEND(story, EVENT_FUNCTION_ENTRY, .function_entry = { HELPER, { 8, 800, false }, 0 });
	story->tid++;
	story->now_ns = 40;
	STORY_SEND(story, EVENT_FUNCTION_EXIT,
		   .function_exit = { .function = WORK, .place = { 7, 900, false } });
	assert_tree(story, "work:1,helper:0");
	assert_function(story, "work", 1, 40, 40);
}

static void a_loss_or_an_exit_voids_the_open_calls(void **state)
{
	STORY(story);

	(void)state;
	enter(story, 0, WORK, 900);
	STORY_SEND(story, EVENT_FUNCTION_EXIT,
		   .function_exit = { .function = WORK, .place = { 0, 900, true } });
	enter(story, 10, WORK, 900);
	STORY_SEND(story, EVENT_EXEC, .exec = { "next" });
	leave(story, 20, WORK, 900);
	assert_function(story, "work", 0, -1, -1);
	assert_int_equal(function_figure(story, "work", "invalid"), 2);
}

static void calls_under_an_open_one_are_shown_and_can_be_reset(void **state)
{
	STORY(story);

	(void)state;
	enter(story, 0, MAIN, 900);
	for (uint64_t i = 0; i < 100; i++) {
		enter(story, 10 * i, WORK, 800);
		leave(story, 10 * i + 3, WORK, 800);
	}
	story->in_interval = true;
	assert_function(story, "work", 100, 300, 300);
	assert_tree(story, "main:0, work:100");
	assert_false(has_row_named(story_table(story, "calls", "functions"), "main"));
	model_reset_activity(story->model, story->now_ns);
	leave(story, 2000, MAIN, 900);
	assert_function(story, "main", 1, 1700, 2000);
	assert_tree(story, "main:1");
}

static void calls_past_the_deepest_stay_with_their_callers(void **state)
{
	STORY(story);
	const uint64_t depth = CALL_MAX_DEPTH + 10;

	(void)state;
	for (uint64_t i = 0; i < depth; i++)
		enter(story, i, i < CALL_MAX_DEPTH ? WORK : HELPER, 2 * depth - i);
	for (uint64_t i = depth; i--;)
		leave(story, 2 * depth - i, i < CALL_MAX_DEPTH ? WORK : HELPER, 2 * depth - i);
	assert_function(story, "work", 1, 2 * depth, 2 * depth);
	assert_true(has_note(story_table(story, "calls", "functions"), "past 4096"));
	assert_int_equal(number_at(story_table(story, "calls", "call_totals"), 0, "too_deep"), 10);
	assert_int_equal(number_at(story_table(story, "calls", "call_totals"), 0, "stray_exits"),
			 0);
}

static void the_limit_of_exact_values_is_for_a_function(void **state)
{
	STORY(story);

	(void)state;
	for (uint32_t i = 0; i <= 10000; i++) {
		assert_true(i != 10000 || function_figure(story, "work", "exact"));
		STORY_SEND(story, EVENT_FUNCTION_ENTRY, .cpu = i % 4,
			   .function_entry.function = WORK);
		leave(story, story->now_ns + 1000, WORK, 0);
	}
	assert_false(function_figure(story, "work", "exact"));
	assert_function(story, "work", 10001, 10001000, 10001000);
}

static struct event senseless_event(uint64_t *seed)
{
	const struct call_place place = { random_below(seed, 2), random_below(seed, 8),
					  !random_below(seed, 50) };
	uint32_t function = random_below(seed, FUNCTIONS + 1);
	uint64_t time_ns = UINT64_MAX >> random_below(seed, 40) * 63 / 39;
	static const char *const words[] = { "a", "b", "c" };

	switch (random_below(seed, 10)) {
	case 0:
		return (struct event){ EVENT_TAG,
				       .tag = { place.context, words[random_below(seed, 3)],
						words[random_below(seed, 3)] } };
	case 1:
		return (struct event){ EVENT_FAULT,
				       .fault.latency_ns = time_ns * random_below(seed, 2) };
	case 2:
		return (struct event){ random_below(seed, 20) ? EVENT_IO_CALL : EVENT_THREAD_EXIT,
				       .io_call.latency_ns = 5 };
	case 3:
	case 4:
	case 5:
		return (struct event){ EVENT_FUNCTION_EXIT,
				       .function_exit = { function, place, random_below(seed, 3),
							  time_ns } };
	default:
		return (struct event){ EVENT_FUNCTION_ENTRY,
				       .function_entry = { function, place,
							   random_below(seed, 2) } };
	}
}

static void any_events_leave_the_tree_and_the_table_in_agreement(void **state)
{
	STORY(story);
	uint64_t seed = 7;

	(void)state;
	for (int round = 0; round < 200; round++) {
		for (int i = 0; i < 100; i++) {
			story->now_ns += random_below(&seed, 100);
			story->tid = TARGET + random_below(&seed, 2);

			struct event event = senseless_event(&seed);

			/* A coroutine's call is cut short on one path of the tree, and ends on
			 * another. */
			if (event.type == EVENT_FUNCTION_EXIT &&
			    event.function_exit.timing == TIMING_BY_EVENTS)
				event.function_exit.duration_ns = 0;
			story_send(story, event);
		}

		const struct table *functions = story_table(story, "calls", "functions");
		const struct table *tree = report_find_table(&story->report, "call_tree");

		assert_int_equal(column_sum(functions, "count"), column_sum(tree, "count"));
		assert_int_equal(column_sum(functions, "invalid"), column_sum(tree, "invalid"));
		if (!random_below(&seed, 5))
			model_reset_activity(story->model, story->now_ns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(faults_and_system_calls_are_children),
		cmocka_unit_test(time_within_a_system_call_counts_once),
		cmocka_unit_test(an_exception_unwinds_the_calls_below),
		cmocka_unit_test(a_tail_call_ends_its_caller),
		cmocka_unit_test(a_goroutine_keeps_its_stack_across_threads),
		cmocka_unit_test(a_loss_or_an_exit_voids_the_open_calls),
		cmocka_unit_test(calls_under_an_open_one_are_shown_and_can_be_reset),
		cmocka_unit_test(calls_past_the_deepest_stay_with_their_callers),
		cmocka_unit_test(the_limit_of_exact_values_is_for_a_function),
		cmocka_unit_test(any_events_leave_the_tree_and_the_table_in_agreement),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
