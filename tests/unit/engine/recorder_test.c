/* Whatever the moment of a cut, a log that starts there ends in the state of the whole trace. */
#include "unit.h"

#include "base/cleanup.h"
#include "engine/recorder/recorder.h"
#include "log/reader.h"
#include "log/recording.h"
#include "log/sample_events.h"
#include "model/mirror.h"
#include "model/restate.h"
#include "model/toy_kernel.h"

#define TOY_PAGES ((size_t)4 * WINDOW_PAGES)
#define STEP_NS (10 * NS_PER_MS)

struct bench {
	struct story *story;
	struct toy *toy;
	struct recorder *recorder;
	uint64_t seed, ticks;
	FILE *stream;
	char *bytes;
	size_t size, log_start;
	unsigned logs;
	size_t last_size;
	struct error reason;
	struct story replayed; /* the latest log */
};

static bool apply(void *model, const struct event *event)
{
	model_apply(model, event);
	return true;
}

static void replay_log(void *context, const char *reason)
{
	struct bench *bench = context;
	struct remarks remarks = { 0 };
	struct input input;
	struct error error;

	fflush(bench->stream);
	bench->logs++;
	bench->last_size = bench->size - bench->log_start;
	error_set(&bench->reason, "%s", reason);
	input_from_memory(&input, bench->bytes + bench->log_start, bench->last_size);
	bench->log_start = bench->size;
	model_destroy(bench->replayed.model);
	bench->replayed.model = model_create(&(struct model_options){ 0 });
	assert_int_equal(log_read(&input, &(struct event_sink){ apply, bench->replayed.model },
				  &remarks, &error),
			 0);
	assert_int_equal(remarks.count, 0);
	input_close(&input);
	bench->replayed.now_ns = model_trace(bench->replayed.model)->now_ns;
}

static bool record(void *recorder, const struct event *event)
{
	recorder_add(recorder, event);
	return true;
}

static struct bench *bench_begin(struct recorder_options options, uint64_t seed)
{
	struct bench *bench = NEW(struct bench);

	bench->seed = seed;
	bench->story = story_begin(NULL, NULL);
	bench->toy = toy_create(bench->story, TOY_PAGES);
	story_send(bench->story, (struct event){ .type = EVENT_READY });
	bench->stream = open_memstream(&bench->bytes, &bench->size);
	bench->recorder =
		recorder_create(&options, bench->story->model,
				&(struct recorder_output){ bench->stream, replay_log, bench });
	bench->story->tap = (struct event_sink){ record, bench->recorder };
	for (int i = 0; i < 5; i++) {
		AUTO_FREE char *frame = xasprintf("function_%d (program)", i);

		STORY_STACK(bench->story, frame, "main (program)");
	}
	return bench;
}

static void bench_end(struct bench *bench)
{
	struct error error;

	assert_int_equal(recorder_destroy(bench->recorder, &error), 0);
	fclose(bench->stream);
	free(bench->bytes);
	free(bench->toy);
	report_clear(&bench->replayed.report);
	model_destroy(bench->replayed.model);
	story_end(bench->story);
	free(bench);
}

static void tick(struct bench *bench)
{
	STORY_SEND(bench->story, EVENT_TICK, .tick = { ++bench->ticks });
}

static void act(struct bench *bench, unsigned steps)
{
	for (unsigned step = 1; step <= steps; step++) {
		size_t first = random_below(&bench->seed, TOY_PAGES);
		size_t count = 1 + random_below(&bench->seed, MIN(TOY_PAGES - first, 600));
		uint64_t choice = random_below(&bench->seed, 9);

		bench->story->now_ns += STEP_NS;
		bench->story->stack = 1 + random_below(&bench->seed, 5);
		if (choice < 3)
			toy_mmap(bench->toy, first, count, PROT_READ | PROT_WRITE, choice == 0);
		else if (choice == 3)
			toy_munmap(bench->toy, first, count / 4 + 1);
		else if (choice == 4)
			toy_reclaim(bench->toy, first, count);
		else if (choice == 5)
			toy_collapse(bench->toy, first / WINDOW_PAGES);
		else
			toy_touch(bench->toy, first, count);
		if (step % 10 == 0)
			tick(bench);
	}
}

static void assert_same_column(struct bench *bench, const char *view, const char *table,
			       const char *key)
{
	const struct table *whole = story_table(bench->story, view, table);
	const struct table *part = story_table(&bench->replayed, view, table);

	assert_int_equal(table_row_count(part), table_row_count(whole));
	for (size_t row = 0; row < table_row_count(whole); row++) {
		const struct cell *wanted = table_cell(whole, row, key);
		const struct cell *found = table_cell(part, row, key);

		if (wanted->kind == CELL_LIST && wanted->list_length && found->list_length)
			assert_string_equal(found->list[0], wanted->list[0]);
		else if (wanted->kind == CELL_LIST)
			assert_int_equal(found->list_length, wanted->list_length);
		else
			assert_int_equal(found->unsigned_value, wanted->unsigned_value);
	}
}

static void assert_same_state(struct bench *bench)
{
	for (size_t window = 0; window < TOY_PAGES / WINDOW_PAGES; window++)
		assert_true(mirror_agrees(
			bench->replayed.model,
			&(struct event){ EVENT_PAGES, .pid = TARGET,
					 .pages = toy_window(bench->toy, window, CAUSE_AUDIT) }));
	assert_same_column(bench, "maps", "vmas", "start");
	assert_same_column(bench, "maps", "vmas", "resident_bytes");
	assert_same_column(bench, "summary", "summary", "entries_in_use");
	assert_same_column(bench, "growth", "stacks", "frames");
	assert_same_column(bench, "growth", "stacks", "resident_bytes");
	assert_same_column(bench, "growth", "stacks", "age_ns");
}

static void ask_for_log(struct bench *bench)
{
	recorder_trigger(bench->recorder, "asked");
	tick(bench);
}

static uint64_t span_of_log(const struct bench *bench)
{
	const struct trace_info *trace = model_trace(bench->replayed.model);

	return trace->now_ns - trace->counting_since_ns;
}

static void rotated_logs_keep_the_state_and_their_size(void **state)
{
	struct bench *bench = bench_begin((struct recorder_options){ .rotate_bytes = 4 * KIB }, 1);

	(void)state;
	for (int round = 0; round < 10; round++) {
		unsigned logs = bench->logs;

		while (bench->logs == logs)
			act(bench, 1);
		assert_in_range(bench->last_size, 3 * KIB, 5 * KIB);
		ask_for_log(bench);
		assert_same_state(bench);
	}
	bench_end(bench);
}

static void a_flight_recorder_keeps_a_little_more_than_its_time(void **state)
{
	struct bench *bench = bench_begin((struct recorder_options){ .keep_ns = NS_PER_SECOND }, 2);

	(void)state;
	for (unsigned round = 0; round < 6; round++) {
		act(bench, 110 + random_below(&bench->seed, 50));
		assert_int_equal(bench->logs, round);
		ask_for_log(bench);
		assert_in_range(span_of_log(bench), NS_PER_SECOND, NS_PER_SECOND * 7 / 5);
		assert_same_state(bench);
	}
	bench_end(bench);
}

static void a_flight_recorder_keeps_to_its_size(void **state)
{
	struct bench *bench = bench_begin((struct recorder_options){ .keep_bytes = 32 * KIB }, 3);

	(void)state;
	act(bench, 1000);
	ask_for_log(bench);
	assert_in_range(bench->last_size, 12 * KIB, 32 * KIB);
	assert_true(span_of_log(bench) < bench->story->now_ns);
	assert_same_state(bench);
	bench_end(bench);
}

static void an_oom_kill_blames_what_grew_and_not_what_is_large(void **state)
{
	struct bench *bench = bench_begin((struct recorder_options){ .keep_ns = NS_PER_SECOND }, 4);
	struct story *story = bench->story;

	(void)state;
	STORY_STACK(story, "cache (program)");
	toy_mmap(bench->toy, 0, 1000, PROT_READ | PROT_WRITE, 0);
	toy_touch(bench->toy, 0, 990);
	for (; story->now_ns < 3 * NS_PER_SECOND; story->now_ns += 10 * STEP_NS)
		tick(bench);
	toy_touch(bench->toy, 990, 10);
	STORY_STACK(story, "leak (program)");
	toy_mmap(bench->toy, 1000, 200, PROT_READ | PROT_WRITE, 0); /* the same VMA */
	toy_touch(bench->toy, 1000, 200);
	STORY_SEND(story, EVENT_EXIT, .exit = { .status = 9, .oom_killed = true });
	STORY_SEND(story, EVENT_END, .end = { END_TARGETS_EXITED });
	assert_string_equal(bench->reason.message, "100 (target) was killed for lack of memory");

	const struct table *table = story_table(&bench->replayed, "oom", "oom_growth");

	assert_int_equal(row_with(table, "frames", "leak"), 0);
	assert_int_equal(number_at(table, 0, "grown_bytes"), 200 * PAGE);
	assert_int_equal(number_at(table, 1, "grown_bytes"), 10 * PAGE);
	assert_int_equal(number_at(table, 1, "resident_bytes"), 1000 * PAGE);
	table = story_table(&bench->replayed, "oom", "oom_kills");
	assert_int_equal(number_at(table, 0, "start_rss_bytes"), 990 * PAGE);
	assert_true(has_note(table, "+840K"));
	bench_end(bench);
}

static void sharers_threads_and_places_are_restated(void **state)
{
	struct bench *bench = bench_begin((struct recorder_options){ .rotate_bytes = MIB }, 5);
	struct story *story = bench->story;

	(void)state;
	act(bench, 20);
	STORY_SEND(story, EVENT_PLACEMENT, .placement = { 7, "/pod", 0 });
	STORY_SEND(story, EVENT_CGROUP, .cgroup = { .path = "/pod", .limit_bytes = GIB });
	story_spawn(story, 200, true, false);
	story_spawn(story, 300, true, true);
	story->tid = 301;
	STORY_SEND(story, EVENT_THREAD, .thread = { "worker" });
	ask_for_log(bench);
	ask_for_log(bench);

	const struct model *model = bench->replayed.model;
	const struct process *target = process_table_find(model_processes(model), TARGET);
	const struct process *hidden = process_table_find(model_processes(model), 300);

	assert_ptr_equal(process_table_find(model_processes(model), 200)->space, target->space);
	assert_true(hidden->hidden && hidden->space == target->space);
	assert_string_equal(process_thread_name(hidden, 301), "worker");
	assert_int_equal(target->inner_pid, 7);
	assert_int_equal(
		cgroup_table_find(model_cgroups(model), target->cgroup_key)->usage.limit_bytes,
		GIB);
	assert_same_state(bench);
	bench_end(bench);
}

static bool note_type(void *seen, const struct event *event)
{
	((bool *)seen)[event->type] = true;
	return true;
}

static void every_kind_of_lasting_state_is_restated(void **state UNUSED)
{
	struct model *model = model_create(&(struct model_options){ 0 });
	bool seen[EVENT_TYPES] = { 0 };

	for (size_t i = 0; i < sample_event_count; i++) {
		model_apply(model, &sample_events[i]);
		model_restate(model, sample_events[i].time_ns,
			      &(struct event_sink){ note_type, seen });
	}
	for (enum event_type type = 0; type < EVENT_TYPES; type++)
		if (seen[type] != model_restates(type))
			fail_msg("events of type %d are %srestated", type,
				 seen[type] ? "" : "not ");
	assert_true(seen[EVENT_CAPACITY]);
	model_destroy(model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rotated_logs_keep_the_state_and_their_size),
		cmocka_unit_test(a_flight_recorder_keeps_a_little_more_than_its_time),
		cmocka_unit_test(a_flight_recorder_keeps_to_its_size),
		cmocka_unit_test(an_oom_kill_blames_what_grew_and_not_what_is_large),
		cmocka_unit_test(every_kind_of_lasting_state_is_restated),
		cmocka_unit_test(sharers_threads_and_places_are_restated),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
