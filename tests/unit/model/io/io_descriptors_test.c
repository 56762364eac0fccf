/* System calls reach the right lifetime, file, thread and process. */
#include <errno.h>

#include "model/io/io_bench.h"
#include "model/parts.h"

static void a_reused_number_begins_a_lifetime(void **state)
{
	struct bench *bench = *state;

	bench_announce(bench, 3, 7, "/before");
	bench_call(bench, IO_CALL_READ, 3, 400);
	bench_call(bench, IO_CALL_CLOSE, 3, 0);
	bench_open(bench, 3, "/reopened");
	bench_call(bench, IO_CALL_READ, 3, 300);
	bench_open(bench, 3, "/duplicated-over");
	bench_call(bench, IO_CALL_READ, 3, 200);
	bench_announce(bench, 3, 8, "/received");
	bench_call(bench, IO_CALL_READ, 3, 100);
	bench_announce(bench, 3, 8, "/received");
	bench_call(bench, IO_CALL_READ, 3, 1);
	bench_render(bench);

	struct bench_row before = bench_row(bench, "io_descriptors", "name", "/before");
	struct bench_row reopened = bench_row(bench, "io_descriptors", "name", "/reopened");
	struct bench_row received = bench_row(bench, "io_descriptors", "name", "/received");

	assert_int_equal(bench_rows(bench, "io_descriptors"), 4);
	assert_number(before, "read_bytes", 400);
	assert_unknown(before, "opened_ns");
	assert_number(before, "closed_ns", 10 * NS_PER_MS);
	assert_number(reopened, "read_bytes", 300);
	assert_number(reopened, "opened_ns", 12 * NS_PER_MS);
	assert_number(reopened, "closed_ns", 18 * NS_PER_MS);
	assert_number(received, "read_bytes", 101);
	assert_unknown(received, "closed_ns");
}

static void a_slow_close_spares_the_next_lifetime(void **state)
{
	struct bench *bench = *state;

	bench_open(bench, 3, "/old");
	bench_open(bench, 3, "/new");
	SEND(bench, EVENT_IO_CALL,
	     .io_call = { IO_CALL_CLOSE, 0, 3, NO_DESCRIPTOR, .latency_ns = 5 * NS_PER_MS });
	bench_call(bench, IO_CALL_READ, 3, 9);
	bench_render(bench);
	assert_number(FILE_ROW(bench, "/new"), "read_bytes", 9);
}

static void ranges_close_just_their_descriptors(void **state)
{
	struct bench *bench = *state;
	const int32_t fds[] = { 3, 4, 5, 6, 100000 };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		bench_open(bench, fds[i], "/file");
	SEND(bench, EVENT_DESCRIPTORS_CLOSED, .descriptors_closed = { 4, 4 });
	SEND(bench, EVENT_DESCRIPTORS_CLOSED, .descriptors_closed = { 6, UINT32_MAX });
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		bench_call(bench, IO_CALL_READ, fds[i], 1U << i);
	bench_render(bench);
	assert_number(FILE_ROW(bench, "/file"), "read_bytes", 1 + 4);
	assert_number(FILE_ROW(bench, "unknown (app)"), "read_bytes", 2 + 8 + 16);
}

static void threads_share_descriptors_and_processes_do_not(void **state)
{
	struct bench *bench = *state;

	bench_open(bench, 3, "/shared");
	bench_thread(bench, 11, "worker");
	bench_call(bench, IO_CALL_WRITE, 3, 5);
	bench_process(bench, 20, "child");
	bench_announce(bench, 3, BENCH_IDENTITY, "/shared");
	bench_call(bench, IO_CALL_WRITE, 3, 7);
	bench_call(bench, IO_CALL_CLOSE, 3, 0);
	bench->pid = bench->tid = 10;
	bench_call(bench, IO_CALL_WRITE, 3, 1);
	bench_render(bench);
	assert_number(FILE_ROW(bench, "/shared"), "write_bytes", 13);
	assert_number(bench_row(bench, "io_threads", "comm", "worker"), "disk_write_bytes", 5);
	assert_number(bench_row(bench, "io_processes", "comm", "app"), "disk_write_bytes", 6);
	assert_number(bench_row(bench, "io_descriptors", "comm", "child"), "write_bytes", 7);
}

static void a_generic_name_follows_exec(void **state)
{
	struct bench *bench = *state;

	bench_open(bench, 1, "pipe");
	bench_call(bench, IO_CALL_WRITE, 1, 5);
	SEND(bench, EVENT_EXEC, .exec = { "cat" });
	bench_call(bench, IO_CALL_WRITE, 1, 7);
	bench_render(bench);
	assert_number(FILE_ROW(bench, "pipe (app)"), "write_bytes", 5);
	assert_number(FILE_ROW(bench, "pipe (cat)"), "write_bytes", 7);
	assert_number(bench_row(bench, "io_threads", "comm", "cat"), "other_write_bytes", 12);
}

static void a_transfer_reads_one_file_and_writes_another(void **state)
{
	struct bench *bench = *state;

	bench_announce(bench, 3, 1, "/page");
	bench_announce(bench, 4, 2, "tcp a <-> b");
	SEND(bench, EVENT_IO_CALL, .io_call = { IO_CALL_SENDFILE, 0, 3, 4, 1000, 50 });
	bench_render(bench);

	struct bench_row process = bench_row_at(bench, "io_processes", 0);
	struct io_totals totals = io_model_process_totals(model_io(bench->model), 1);

	assert_number(FILE_ROW(bench, "/page"), "read_bytes", 1000);
	assert_number(FILE_ROW(bench, "/page"), "write_bytes", 0);
	assert_number(FILE_ROW(bench, "tcp a <-> b"), "write_bytes", 1000);
	assert_number(FILE_ROW(bench, "tcp a <-> b"), "writes", 1);
	assert_number(process, "calls", 1);
	assert_int_equal(totals.file_read_bytes, 1000);
	assert_int_equal(totals.net_write_bytes, 1000);
	assert_int_equal(totals.file_write_bytes + totals.net_read_bytes, 0);
}

static void a_failed_call_counts_for_time_and_errors_only(void **state)
{
	struct bench *bench = *state;

	bench_announce(bench, 3, 1, "/full");
	SEND(bench, EVENT_IO_CALL, .io_call = { IO_CALL_WRITE, ENOSPC, 3, NO_DESCRIPTOR, 99, 50 });
	SEND(bench, EVENT_IO_CALL, .io_call = { IO_CALL_READ, EBADF, 9, NO_DESCRIPTOR, 0, 50 });
	bench_render(bench);
	assert_int_equal(bench_rows(bench, "io_descriptors"), 1);
	assert_number(FILE_ROW(bench, "/full"), "write_bytes", 0);
	assert_number(FILE_ROW(bench, "/full"), "errors", 1);
	assert_number(FILE_ROW(bench, "/full"), "write_ns", 50);
	assert_text(bench_row(bench, "latency_errors", "name", "write"), "error", "ENOSPC");
	assert_number(bench_row(bench, "latency_classes", "class", "read"), "errors", 1);
}

static void a_renamed_or_unlinked_file_keeps_one_row(void **state)
{
	struct bench *bench = *state;

	bench_open(bench, 3, "/draft");
	bench_call(bench, IO_CALL_WRITE, 3, 1);
	bench_announce(bench, 3, BENCH_IDENTITY, "/final");
	bench_call(bench, IO_CALL_WRITE, 3, 2);
	bench_open(bench, 4, "/draft");
	bench_call(bench, IO_CALL_WRITE, 4, 4);
	bench_announce(bench, 4, BENCH_IDENTITY, "/final");
	bench_announce(bench, 4, BENCH_IDENTITY, "/final (deleted)");
	bench_call(bench, IO_CALL_WRITE, 4, 8);
	bench_block(bench, VDA, BLOCK_WRITE, REASON_WRITEBACK, 4096, "/final (deleted)");
	bench_render(bench);
	assert_int_equal(bench_rows(bench, "io_files"), 1);
	assert_number(FILE_ROW(bench, "/final"), "write_bytes", 15);
	assert_number(FILE_ROW(bench, "/final"), "block_write_bytes", 4096);
	assert_number(FILE_ROW(bench, "/final"), "deleted", true);
}

static void a_name_that_only_looks_deleted_is_another_file(void **state)
{
	struct bench *bench = *state;

	bench_open(bench, 3, "/notes");
	bench_open(bench, 4, "/notes (deleted)");
	bench_call(bench, IO_CALL_WRITE, 3, 1);
	bench_call(bench, IO_CALL_WRITE, 4, 2);
	bench_render(bench);
	assert_number(FILE_ROW(bench, "/notes"), "write_bytes", 1);
	assert_number(FILE_ROW(bench, "/notes (deleted)"), "write_bytes", 2);
}

static void a_socket_takes_its_name_when_connected(void **state)
{
	struct bench *bench = *state;

	bench_open(bench, 3, "tcp");
	bench_open(bench, 4, "tcp");
	bench_announce(bench, 3, BENCH_IDENTITY, "tcp a <-> b");
	bench_announce(bench, 4, BENCH_IDENTITY, "tcp c <-> d");
	bench_call(bench, IO_CALL_SENDTO, 3, 1);
	bench_call(bench, IO_CALL_SENDTO, 4, 2);
	bench_render(bench);
	assert_int_equal(bench_rows(bench, "io_files"), 2);
	assert_int_equal(bench_rows(bench, "io_descriptors"), 2);
	assert_number(FILE_ROW(bench, "tcp c <-> d"), "write_bytes", 2);
}

static void a_reused_pid_is_another_process(void **state)
{
	struct bench *bench = *state;

	bench_open(bench, 3, "/first");
	bench_call(bench, IO_CALL_READ, 3, 1);
	SEND(bench, EVENT_EXIT, .exit = { 0 });
	SEND(bench, EVENT_PROCESS, .process = { .hidden = true, .comm = "bystander" });
	bench_call(bench, IO_CALL_READ, 3, 100);
	bench_process(bench, 10, "heir");
	bench_announce(bench, 3, BENCH_IDENTITY, "/second");
	bench_call(bench, IO_CALL_READ, 3, 2);
	bench_render(bench);

	const struct io_model *io = model_io(bench->model);

	assert_int_equal(io_model_process_totals(io, 1).file_read_bytes, 1);
	assert_int_equal(io_model_process_totals(io, 3).file_read_bytes, 2);
	assert_int_equal(bench_sum(bench, "io_processes", "read_bytes"), 3);
	assert_int_equal(bench_sum(bench, "iolog", "bytes"), 3);
	assert_number(FILE_ROW(bench, "/first"), "read_bytes", 1);
}

static void a_reset_forgets_activity_and_keeps_names(void **state)
{
	struct bench *bench = *state;

	bench_open(bench, 3, "/kept");
	bench_call(bench, IO_CALL_READ, 3, 1);
	bench_block(bench, VDA, BLOCK_READ, REASON_READ, 4096, "/kept");
	SEND(bench, EVENT_INTERFACE, .interface = { "lo", 1, 1, 1, 1 });
	SEND(bench, EVENT_ALLOCATIONS, .allocations = { 1, 1 });
	model_reset_activity(bench->model, bench->now_ns);
	bench_render(bench);
	ARRAY_FOR_EACH(table, &bench->report.tables)
		assert_int_equal(table_row_count(*table), 0);
	bench_call(bench, IO_CALL_READ, 3, 2);
	bench_render(bench);
	assert_number(FILE_ROW(bench, "/kept"), "read_bytes", 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		APP_TEST(a_reused_number_begins_a_lifetime),
		APP_TEST(a_slow_close_spares_the_next_lifetime),
		APP_TEST(ranges_close_just_their_descriptors),
		APP_TEST(threads_share_descriptors_and_processes_do_not),
		APP_TEST(a_generic_name_follows_exec),
		APP_TEST(a_transfer_reads_one_file_and_writes_another),
		APP_TEST(a_failed_call_counts_for_time_and_errors_only),
		APP_TEST(a_renamed_or_unlinked_file_keeps_one_row),
		APP_TEST(a_name_that_only_looks_deleted_is_another_file),
		APP_TEST(a_socket_takes_its_name_when_connected),
		APP_TEST(a_reused_pid_is_another_process),
		APP_TEST(a_reset_forgets_activity_and_keeps_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
