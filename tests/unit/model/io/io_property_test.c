/* Floods and random events: rows are bounded, totals are exact, and nothing crashes or leaks. */
#include <stdio.h>
#include <string.h>

#include "model/io/io_bench.h"
#include "model/io/state.h"
#include "model/parts.h"

#define FLOOD 40000
#define NAME_BYTES 32

static void use_once(struct bench *bench, const char *name, uint64_t bytes)
{
	bench_open(bench, 5, name);
	bench_call(bench, IO_CALL_WRITE, 5, bytes);
	bench_call(bench, IO_CALL_CLOSE, 5, 0);
}

static void connections_do_not_push_out_files(void **state)
{
	struct bench *bench = *state;
	char name[NAME_BYTES];

	use_once(bench, "/etc/small", 1);
	bench_open(bench, 3, "tcp still open");
	bench_call(bench, IO_CALL_WRITE, 3, 1);
	use_once(bench, "tcp large", GIB);
	for (int i = 0; i < FLOOD; i++) {
		snprintf(name, sizeof(name), "tcp %d", i);
		use_once(bench, name, 1000);
	}
	bench_render(bench);
	assert_in_range(bench_rows(bench, "io_files"), 1, FLOOD / 4);
	assert_in_range(bench_rows(bench, "io_descriptors"), 1, FLOOD / 4);
	assert_number(FILE_ROW(bench, "/etc/small"), "write_bytes", 1);
	assert_number(FILE_ROW(bench, "tcp still open"), "write_bytes", 1);
	assert_number(FILE_ROW(bench, "tcp large"), "write_bytes", GIB);
	assert_text(FILE_ROW(bench, "others"), "kind", "net");
	assert_int_equal(bench_sum(bench, "io_files", "write_bytes"), GIB + 2 + 1000L * FLOOD);
	assert_int_equal(bench_sum(bench, "io_descriptors", "write_bytes"),
			 GIB + 2 + 1000L * FLOOD);
}

static void a_file_in_steady_use_outlasts_heavier_ones(void **state)
{
	struct bench *bench = *state;
	char name[NAME_BYTES];

	for (int i = 0; i < FLOOD; i++) {
		snprintf(name, sizeof(name), "/tmp/%d", i);
		use_once(bench, name, GIB);
		if (i % 2000 == 0)
			use_once(bench, "/log", 1);
	}
	bench_render(bench);
	assert_text(FILE_ROW(bench, "others"), "kind", "disk");
	assert_number(FILE_ROW(bench, "/log"), "write_bytes", FLOOD / 2000);
}

static void ended_tasks_fold_and_living_ones_stay(void **state)
{
	struct bench *bench = *state;
	const char *const tables[] = { "io_processes", "io_threads" };

	bench_block(bench, VDA, BLOCK_READ, REASON_READ, 1, "/file");
	for (uint32_t i = 0; i < FLOOD; i++) {
		bench_process(bench, 100 + 2 * i, "short");
		bench_thread(bench, 101 + 2 * i, "helper");
		bench_open(bench, 3, "/file");
		bench_block(bench, VDA, BLOCK_READ, REASON_READ, 512, "/file");
		SEND(bench, EVENT_EXIT, .exit = { 0 });
	}
	bench_render(bench);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		assert_in_range(bench_rows(bench, tables[i]), 1, FLOOD / 2);
		assert_number(bench_row(bench, tables[i], "comm", "app"), "block_read_bytes", 1);
		assert_int_equal(bench_sum(bench, tables[i], "block_read_bytes"), 1 + 512L * FLOOD);
	}
	assert_in_range(bench_rows(bench, "io_causes"), 1, FLOOD / 4);
	assert_int_equal(bench_sum(bench, "io_causes", "read_bytes"), 1 + 512L * FLOOD);
	assert_int_equal(io_model_process_totals(model_io(bench->model), 1).block_read_bytes, 1);
}

/* Makes folds frequent. */
static void shrink_ledgers(const struct bench *bench)
{
	struct io_model *io = (struct io_model *)model_io(bench->model);

	io->tasks.processes.keep = io->tasks.threads.keep = 1;
	io->descriptors.lifetimes.keep = io->causes.rows.keep = 1;
	for (int kind = 0; kind < DESCRIPTOR_KINDS; kind++)
		io->files.by_kind[kind].keep = 1;
}

#define PROCESSES 4
#define FDS 6
#define FILES 40

/* The naive model: the file behind each number, or 0, and what was written to each file. */
struct reference {
	uint32_t file_of[PROCESSES][FDS];
	uint64_t written[FILES], block_written[FILES];
};

static void name_file(char name[NAME_BYTES], uint32_t file)
{
	snprintf(name, NAME_BYTES, file ? "/file%u" : "unknown (p)", file);
}

static void take_random_step(struct bench *bench, struct reference *reference, uint64_t *seed)
{
	uint32_t process = random_below(seed, PROCESSES);
	uint32_t *file_of = reference->file_of[process];
	uint32_t fd = random_below(seed, FDS);
	uint32_t file = 1 + random_below(seed, FILES - 1);
	uint64_t bytes = 1 + random_below(seed, 1000);
	uint64_t choice = random_below(seed, 20);
	char name[NAME_BYTES];

	name_file(name, file);
	bench->pid = 1 + process;
	bench->tid = bench->pid + 100 * random_below(seed, 3);
	if (choice < 5) {
		bench_open(bench, fd, name);
		file_of[fd] = file;
	} else if (choice < 7) {
		bench_call(bench, IO_CALL_CLOSE, fd, 0);
		file_of[fd] = 0;
	} else if (choice < 8) {
		SEND(bench, EVENT_DESCRIPTORS_CLOSED, .descriptors_closed = { fd, UINT32_MAX });
		memset(file_of + fd, 0, (FDS - fd) * sizeof(*file_of));
	} else if (choice < 9) {
		SEND(bench, EVENT_EXIT, .exit = { 0 });
		bench_process(bench, bench->pid, "p");
		memset(file_of, 0, FDS * sizeof(*file_of));
	} else if (choice < 12) {
		bench_block(bench, VDA, BLOCK_WRITE, REASON_WRITEBACK, bytes, name);
		reference->block_written[file] += bytes;
	} else {
		bench_call(bench, IO_CALL_WRITE, fd, bytes);
		reference->written[file_of[fd]] += bytes;
	}
}

static void run_against_reference(uint64_t seed, bool folding)
{
	struct bench bench = { 0 };
	struct reference reference = { 0 };
	uint64_t written = 0;
	uint64_t block_written = 0;
	char name[NAME_BYTES];

	bench_start(&bench);
	if (folding)
		shrink_ledgers(&bench);
	for (uint32_t process = 0; process < PROCESSES; process++)
		bench_process(&bench, 1 + process, "p");
	for (int step = 0; step < 3000; step++)
		take_random_step(&bench, &reference, &seed);
	bench_render(&bench);
	for (uint32_t file = 0; file < FILES; file++) {
		written += reference.written[file];
		block_written += reference.block_written[file];
		if (folding)
			continue;
		name_file(name, file);
		assert_number(FILE_ROW(&bench, name), "write_bytes", reference.written[file]);
		assert_number(FILE_ROW(&bench, name), "block_write_bytes",
			      reference.block_written[file]);
	}
	if (folding)
		assert_text(FILE_ROW(&bench, "others"), "kind", "disk");
	assert_int_equal(bench_sum(&bench, "io_files", "write_bytes"), written);
	assert_int_equal(bench_sum(&bench, "io_descriptors", "write_bytes"), written);
	assert_int_equal(bench_sum(&bench, "io_threads", "write_bytes"), written);
	assert_int_equal(bench_sum(&bench, "io_processes", "write_bytes"), written);
	assert_int_equal(bench_sum(&bench, "io_files", "block_write_bytes"), block_written);
	assert_int_equal(bench_sum(&bench, "io_processes", "block_write_bytes"), block_written);
	assert_int_equal(bench_sum(&bench, "io_causes", "write_bytes"), block_written);
	assert_int_equal(bench_sum(&bench, "io_reasons", "write_bytes"), block_written);
	assert_int_equal(bench_sum(&bench, "io_disks", "write_bytes"), block_written);
	bench_finish(&bench);
}

static void random_activity_matches_a_naive_model(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 20; seed++)
		run_against_reference(seed, seed % 2);
}

/* Mostly small, so that events meet; sometimes at the edges of the type. */
static uint64_t any_number(uint64_t *seed)
{
	static const uint64_t edges[] = { INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX };

	return random_below(seed, 16) ? random_below(seed, 5) : edges[random_below(seed, 4)];
}

static const char *any_name(uint64_t *seed)
{
	static const char *const names[] = { "",           "/a",   "/b",    "/c",
					     "/d",         "/e",   "/f",    "/a (deleted)",
					     " (deleted)", "pipe", "others" };

	return names[random_below(seed, ARRAY_SIZE(names))];
}

#define ANY any_number(seed)
#define BELOW(bound) random_below(seed, bound)
#define NAME any_name(seed)

static void send_senseless_event(struct bench *bench, uint64_t *seed)
{
	const struct event events[] = {
		{ EVENT_PROCESS, .process = { .hidden = !BELOW(8), .comm = NAME } },
		{ EVENT_EXEC, .exec = { NAME } },
		{ EVENT_EXIT, .exit = { 0 } },
		{ EVENT_THREAD, .thread = { NAME } },
		{ EVENT_THREAD_EXIT, .exit = { 0 } },
		{ EVENT_DESCRIPTOR,
		  .descriptor = { ANY, BELOW(3), !BELOW(4), !BELOW(4), 0, NAME } },
		{ EVENT_DESCRIPTORS_CLOSED, .descriptors_closed = { ANY, ANY } },
		{ EVENT_IO_CALL,
		  .io_call = { BELOW(IO_CALLS), BELOW(2) * ANY, ANY, ANY, ANY, ANY } },
		{ EVENT_BLOCK, .block = { BELOW(BLOCK_OPERATIONS), BELOW(BLOCK_REASONS), ANY, ANY,
					  ANY, BELOW(2), ANY, ANY, ANY, ANY, NAME } },
		{ EVENT_MISSED_IO, .missed_io = { ANY, BELOW(3), BELOW(2), ANY, ANY } },
		{ EVENT_DEVICE, .device = { ANY, ANY, NAME, NAME, NAME, NAME, ANY } },
		{ EVENT_DEVICE_COUNTS, .device_counts = { ANY, ANY, ANY, ANY, ANY } },
		{ EVENT_INTERFACE, .interface = { NAME, ANY, ANY, ANY, ANY } },
		{ EVENT_ALLOCATIONS, .allocations = { ANY, ANY } },
	};

	bench->pid = ANY;
	bench->tid = ANY;
	bench_send(bench, events[BELOW(ARRAY_SIZE(events))]);
}

static void senseless_events_keep_the_tables_in_agreement(void **state)
{
	(void)state;
	for (uint64_t round = 0, seed = 0; round < 20; round++) {
		struct bench bench = { .options.slowest = round % 3 };

		bench_start(&bench);
		shrink_ledgers(&bench);
		for (int step = 0; step < 4000; step++) {
			send_senseless_event(&bench, &seed);
			if (!random_below(&seed, 2000))
				model_reset_activity(bench.model, bench.now_ns);
		}
		bench_render(&bench);
		assert_int_equal(bench_sum(&bench, "io_threads", "calls"),
				 bench_sum(&bench, "io_processes", "calls"));
		bench_finish(&bench);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		APP_TEST(connections_do_not_push_out_files),
		APP_TEST(a_file_in_steady_use_outlasts_heavier_ones),
		APP_TEST(ended_tasks_fold_and_living_ones_stay),
		cmocka_unit_test(random_activity_matches_a_naive_model),
		cmocka_unit_test(senseless_events_keep_the_tables_in_agreement),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
