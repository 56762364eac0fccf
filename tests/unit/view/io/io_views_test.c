/* The I/O views give the known answers. */
#include <errno.h>
#include <string.h>

#include "model/io/io_bench.h"
#include "model/parts.h"

#define SDA1 DEVICE_NUMBER(8, 1)
#define SECTOR UINT64_C(512)

static bool in_text(const struct bench *bench, const char *table)
{
	return !table_has_only_notes(bench_table(bench, table));
}

/* The scenario with which lttng-analyses tests its own I/O analysis. */
static void the_lttng_analyses_scenario(void **state)
{
	struct bench *bench = *state;

	bench_call(bench, IO_CALL_WRITE, 4, 10);
	bench_block(bench, VDA, BLOCK_READ, REASON_READ, 10 * SECTOR, "");
	bench_process(bench, 20, "app2");
	SEND(bench, EVENT_DESCRIPTOR, .descriptor = { .fd = 3, .name = "testfile" });
	bench_call(bench, IO_CALL_READ, 3, 100);
	bench_process(bench, 30, "app3");
	bench_call(bench, IO_CALL_READ, 3, 42);
	bench_open(bench, 42, "/test/open/file");
	bench_block(bench, SDA, BLOCK_WRITE, REASON_DIRECT, 20 * SECTOR, "");
	SEND(bench, EVENT_INTERFACE, .interface = { "wlan0", 1, 200, 1, 100 });
	SEND(bench, EVENT_INTERFACE, .interface = { "wlan1", 1, 100, 0, 0 });
	bench_render(bench);

	struct bench_row app = bench_row(bench, "io_processes", "comm", "app");
	struct bench_row app3 = bench_row(bench, "io_processes", "comm", "app3");
	struct bench_row vda = bench_row(bench, "io_disks", "name", "252:0");
	struct bench_row sda = bench_row(bench, "io_disks", "name", "8:0");
	struct bench_row wlan0 = bench_row(bench, "io_interfaces", "name", "wlan0");

	assert_number(bench_row(bench, "io_processes", "comm", "app2"), "read_bytes", 100);
	assert_number(app3, "read_bytes", 42);
	assert_number(app, "write_bytes", 10);
	assert_int_equal(bench_rows(bench, "io_files"), 3);
	assert_number(FILE_ROW(bench, "testfile"), "read_bytes", 100);
	assert_number(FILE_ROW(bench, "unknown (app3)"), "read_bytes", 42);
	assert_number(FILE_ROW(bench, "unknown (app)"), "write_bytes", 10);
	assert_number(app, "block_read_bytes", 5120);
	assert_number(app3, "block_write_bytes", 10240);
	assert_number(vda, "read_requests", 1);
	assert_number(vda, "sectors", 10);
	assert_number(vda, "mean_ns", NS_PER_MS);
	assert_number(sda, "write_requests", 1);
	assert_number(sda, "sectors", 20);
	assert_number(sda, "mean_ns", NS_PER_MS);
	assert_number(wlan0, "sent_bytes", 100);
	assert_number(wlan0, "received_bytes", 200);
	assert_number(bench_row(bench, "interfaces", "name", "wlan1"), "received_bytes", 100);
	assert_number(bench_row(bench, "latency_classes", "class", "read"), "count", 2);
	assert_number(bench_row(bench, "latency_classes", "class", "open"), "mean_ns", NS_PER_MS);
	assert_int_equal(bench_rows(bench, "iolog"), 6);
}

static void a_request_in_shares_on_a_partition_counts_once(void **state)
{
	struct bench *bench = *state;
	struct block_event share = {
		BLOCK_WRITE,    REASON_DIRECT,   SDA,         SDA1, EIO, .bytes = 4096,
		.queue_ns = 30, .device_ns = 70, .file = "/a"
	};

	SEND(bench, EVENT_DEVICE, .device = { SDA, SDA, "sda", "", "", "", 128 });
	SEND(bench, EVENT_DEVICE, .device = { SDA1, SDA, "sda1", "", "/mnt", "", 128 });
	SEND(bench, EVENT_BLOCK, .block = share);
	share.counts_request = true;
	SEND(bench, EVENT_BLOCK, .block = share);
	SEND(bench, EVENT_DEVICE_COUNTS, .device_counts = { SDA, 1, 1, 8192, 8192 });
	SEND(bench, EVENT_DEVICE_COUNTS, .device_counts = { SDA, 0, 1, 0, 16384 });
	bench_render(bench);

	struct bench_row disk = bench_row_at(bench, "io_disks", 0);
	struct bench_row partition = bench_row(bench, "io_devices", "name", "sda1");

	assert_int_equal(bench_rows(bench, "io_disks"), 1);
	assert_number(disk, "write_requests", 1);
	assert_number(disk, "write_bytes", 8192);
	assert_number(disk, "errors", 1);
	assert_number(disk, "mean_queue_ns", 30);
	assert_number(disk, "mean_ns", 70);
	assert_real(disk, "share", 0.25);
	assert_number(bench_row(bench, "io_devices", "name", "sda"), "device_write_bytes", 24576);
	assert_number(partition, "write_bytes", 8192);
	assert_text(partition, "disk", "sda");
	assert_text(partition, "mount", "/mnt");
	assert_unknown(partition, "device_write_bytes");
	assert_number(bench_row(bench, "latency_queues", "name", "sda"), "max_ns", 30);
	assert_text(bench_row_at(bench, "slowest_requests", 0), "error", "EIO");
}

static void every_byte_says_how_it_was_attributed(void **state)
{
	struct bench *bench = *state;

	bench_block(bench, VDA, BLOCK_WRITE, REASON_SWAP, 1 * SECTOR, "");
	SEND(bench, EVENT_MISSED_IO, .missed_io = { VDA, .write = true, 3, 2 * SECTOR });
	SEND(bench, EVENT_EXIT, .exit = { 0 });
	bench_block(bench, VDA, BLOCK_WRITE, REASON_WRITEBACK, 4 * SECTOR, "/late");
	bench->pid = bench->tid = 0;
	bench_block(bench, VDA, BLOCK_WRITE, REASON_METADATA, 8 * SECTOR, "");
	bench_block(bench, VDA, BLOCK_WRITE, REASON_WRITEBACK, 16 * SECTOR, "");
	bench_render(bench);

	struct bench_row late = bench_row(bench, "io_causes", "file", "/late");

	assert_text(late, "comm", "app");
	assert_text(late, "charged_to", "dirtier");
	assert_text(bench_row(bench, "io_reasons", "reason", "swap"), "charged_to", "page owner");
	assert_number(bench_row(bench, "io_reasons", "reason", "lost events"), "requests", 3);
	assert_number(bench_row(bench, "io_reasons", "charged_to", "journal"), "write_bytes",
		      8 * SECTOR);
	assert_number(bench_row(bench, "io_reasons", "reason", "unattributed"), "write_bytes",
		      16 * SECTOR);
	assert_int_equal(bench_sum(bench, "io_causes", "write_bytes"), 31 * SECTOR);
	assert_number(bench_row_at(bench, "io_disks", 0), "write_bytes", 7 * SECTOR);
	assert_number(bench_row_at(bench, "io_disks", 0), "mean_ns", NS_PER_MS);
	assert_int_equal(io_model_totals(model_io(bench->model)).block_write_bytes, 7 * SECTOR);
}

static void amplification_compares_disk_reads_with_demand(void **state)
{
	struct bench *bench = *state;
	struct event fault = { EVENT_FAULT, .pid = 10, .tid = 10, .fault.flags = FAULT_MAJOR };

	SEND(bench, EVENT_DEVICE, .device = { VDA, VDA, "vda", "", "", "", 128 });
	bench_block(bench, VDA, BLOCK_READ, REASON_DIRECT, 8 * MIB, "/aio");
	bench_block(bench, VDA, BLOCK_READ, REASON_READAHEAD, 8 * MIB, "/prefetched");
	bench_render(bench);
	assert_false(in_text(bench, "io_amplification"));
	for (int i = 0; i < 100; i++) {
		bench_block(bench, VDA, BLOCK_READ, REASON_FAULT, 128 * KIB, "/index");
		io_model_note_fault((struct io_model *)model_io(bench->model), &fault, "/index",
				    4 * KIB);
	}
	bench_render(bench);

	struct bench_row index = bench_row_at(bench, "io_amplification", 0);

	assert_true(in_text(bench, "io_amplification"));
	assert_number(index, "demanded_bytes", 400 * KIB);
	assert_real(index, "amplification", 32);
	assert_number(index, "major_faults", 100);
	assert_number(index, "fault_requests", 100);
	assert_number(index, "fault_wait_ns", 100 * NS_PER_MS);
	assert_number(index, "read_ahead_kb", 128);
	assert_real(bench_row(bench, "io_amplification", "name", "/aio"), "amplification", 1);
	assert_unknown(bench_row(bench, "io_amplification", "name", "/prefetched"),
		       "amplification");
}

static void latency_has_statistics_a_histogram_and_the_slowest(void **state)
{
	struct bench *bench = *state;

	bench_announce(bench, 3, 1, "/wal");
	/* 0 to 100 in a scrambled order; 0 is a call that began before the trace. */
	for (uint64_t i = 0; i <= 100; i++)
		SEND(bench, EVENT_IO_CALL,
		     .io_call = { IO_CALL_FDATASYNC, 0, 3, NO_DESCRIPTOR, 0, i * 37 % 101 });
	bench_call(bench, IO_CALL_CLOSE, 3, 0);
	bench_render(bench);

	struct bench_row call = bench_row(bench, "latency_calls", "name", "fdatasync");

	assert_text(call, "kind", "disk");
	assert_number(call, "count", 100);
	assert_number(call, "min_ns", 1);
	assert_number(call, "p50_ns", 50);
	assert_number(call, "p99_ns", 99);
	assert_number(call, "max_ns", 100);
	assert_number(call, "total_ns", 5050);
	assert_number(call, "stdev_ns", 29);
	assert_unknown(bench_row(bench, "latency_calls", "name", "close"), "stdev_ns");
	for (size_t row = 0; row < 6; row++) {
		assert_number(bench_row_at(bench, "latency_histograms", row), "from_ns", 1U << row);
		assert_number(bench_row_at(bench, "latency_histograms", row), "count", 1U << row);
	}
	assert_int_equal(bench_sum(bench, "latency_histograms", "count"), 101);
	assert_int_equal(bench_rows(bench, "slowest_calls"), 11);
	for (size_t row = 1; row <= 10; row++) {
		assert_number(bench_row_at(bench, "slowest_calls", row), "latency_ns", 101 - row);
		assert_text(bench_row_at(bench, "slowest_calls", row), "file", "/wal");
	}
}

static void idle_waits_do_not_hide_a_slow_file_read(void **state)
{
	struct bench *bench = *state;

	bench_announce(bench, 3, 1, "/table");
	SEND(bench, EVENT_IO_CALL, .io_call = { IO_CALL_READ, 0, 3, NO_DESCRIPTOR, 1, 500 });
	for (uint64_t i = 0; i < 100; i++)
		SEND(bench, EVENT_IO_CALL,
		     .io_call = { IO_CALL_READ, 0, 4, NO_DESCRIPTOR, 1, 1000 + i });
	bench_render(bench);
	assert_number(bench_row_at(bench, "slowest_calls", 0), "latency_ns", 1099);
	assert_int_equal(bench_rows(bench, "slowest_file_calls"), 1);
	assert_number(bench_row(bench, "slowest_file_calls", "file", "/table"), "latency_ns", 500);
}

static void a_request_without_a_latency_counts_for_bytes_only(void **state)
{
	struct bench *bench = *state;

	for (uint64_t device_ns = 0; device_ns <= 80; device_ns += 80)
		SEND(bench, EVENT_BLOCK,
		     .block = { .disk = 1,
				.partition = 1,
				.counts_request = true,
				.bytes = 512,
				.device_ns = device_ns,
				.file = "" });
	bench_render(bench);

	struct bench_row disk = bench_row_at(bench, "io_disks", 0);

	assert_number(disk, "read_requests", 2);
	assert_number(disk, "read_bytes", 1024);
	assert_number(disk, "untimed_requests", 1);
	assert_number(disk, "mean_ns", 80);
	assert_number(bench_row_at(bench, "latency_disks", 0), "min_ns", 80);
}

static void pages_are_counted_by_thread(void **state)
{
	struct bench *bench = *state;

	SEND(bench, EVENT_ALLOCATIONS, .allocations = { 1, 3 });
	bench_thread(bench, 11, "worker");
	SEND(bench, EVENT_ALLOCATIONS, .allocations = { 512, 0 });
	SEND(bench, EVENT_ALLOCATIONS, .allocations = { 8, 20 });
	bench_render(bench);
	assert_number(bench_row_at(bench, "allocations", 0), "tid", 11);
	assert_number(bench_row_at(bench, "allocations", 0), "allocated_pages", 520);
	assert_number(bench_row_at(bench, "allocations", 0), "freed_pages", 20);
	assert_true(row_cell(bench_row_at(bench, "allocations", 1), "net_bytes", CELL_SIGNED)
			    ->signed_value == -8192);
	assert_int_equal(bench_rows(bench, "io_threads"), 0);
}

/* Each read differs from the first in one respect, and has a bit of its own as its size. */
static void assert_filter_admits(struct filter filter, uint64_t bytes)
{
	struct bench bench = { .options.filter = filter };

	bench_start(&bench);
	bench_process(&bench, 20, "other");
	bench_announce(&bench, 3, 1, "/data/a");
	bench_process(&bench, 10, "app");
	bench_announce(&bench, 3, 1, "/data/a");
	bench_announce(&bench, 4, 2, "/data/b.log");
	bench_call(&bench, IO_CALL_READ, 3, 1);
	bench_call(&bench, IO_CALL_READ, 4, 2);
	SEND(&bench, EVENT_IO_CALL, .io_call = { IO_CALL_READ, 0, 3, NO_DESCRIPTOR, 4, 10 });
	bench.cpu = 1;
	bench_call(&bench, IO_CALL_READ, 3, 8);
	bench.cpu = 0;
	bench_thread(&bench, 11, "worker");
	bench_call(&bench, IO_CALL_READ, 3, 16);
	bench.pid = bench.tid = 20;
	bench_call(&bench, IO_CALL_READ, 3, 32);
	bench_block(&bench, VDA, BLOCK_READ, REASON_READ, 64, "/data/a");
	bench_render(&bench);
	assert_int_equal(bench_sum(&bench, "io_files", "read_bytes") +
				 bench_sum(&bench, "io_disks", "read_bytes"),
			 bytes);
	assert_int_equal(bench_sum(&bench, "iolog", "bytes"), bytes);
	bench_finish(&bench);
}

static void filters_select_what_is_counted_and_logged(void **state)
{
	(void)state;
	assert_filter_admits((struct filter){ 0 }, 127);
	assert_filter_admits((struct filter){ .file = "*.log" }, 2);
	assert_filter_admits((struct filter){ .latency_ns = { true, 0, 10 } }, 4);
	assert_filter_admits((struct filter){ .cpus = (uint32_t[]){ 1 }, .cpu_count = 1 }, 8);
	assert_filter_admits((struct filter){ .tids = (uint32_t[]){ 11 }, .tid_count = 1 }, 16);
	assert_filter_admits((struct filter){ .comm = "oth*" }, 32 + 64);
	assert_filter_admits((struct filter){ .bytes = { true, 2, 8 } }, 2 + 4 + 8);
}

static void a_missing_source_is_never_zero(void **state)
{
	struct bench bench = { .sources = SOURCE_FILES };

	(void)state;
	bench_start(&bench);
	bench_process(&bench, 10, "app");
	SEND(&bench, EVENT_UNAVAILABLE, .unavailable = { SOURCE_BLOCK, "no hook" });
	bench_call(&bench, IO_CALL_READ, 3, 1);
	bench_render(&bench);
	assert_string_equal(bench_table(&bench, "io_disks")->notes.items[0],
			    "Disk I/O unavailable: no hook");
	assert_unknown(bench_row_at(&bench, "io_files", 0), "block_read_bytes");
	assert_unknown(bench_row_at(&bench, "io_processes", 0), "block_write_bytes");
	assert_non_null(strstr(bench_table(&bench, "allocations")->notes.items[0], "unavailable"));
	bench_finish(&bench);
}

static void text_is_quiet_about_what_adds_nothing(void **state)
{
	struct bench *bench = *state;

	bench_render(bench);
	assert_string_equal(bench->report.tables.items[0]->schema->name, "io_disks");
	ARRAY_FOR_EACH(table, &bench->report.tables)
		assert_false(in_text(bench, (*table)->schema->name));
	bench_call(bench, IO_CALL_READ, 3, 1);
	bench_render(bench);
	assert_true(in_text(bench, "io_files"));
	assert_false(in_text(bench, "io_processes"));
	assert_false(in_text(bench, "io_threads"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		APP_TEST(the_lttng_analyses_scenario),
		APP_TEST(a_request_in_shares_on_a_partition_counts_once),
		APP_TEST(every_byte_says_how_it_was_attributed),
		APP_TEST(amplification_compares_disk_reads_with_demand),
		APP_TEST(latency_has_statistics_a_histogram_and_the_slowest),
		APP_TEST(idle_waits_do_not_hide_a_slow_file_read),
		APP_TEST(a_request_without_a_latency_counts_for_bytes_only),
		APP_TEST(pages_are_counted_by_thread),
		cmocka_unit_test(filters_select_what_is_counted_and_logged),
		cmocka_unit_test(a_missing_source_is_never_zero),
		APP_TEST(text_is_quiet_about_what_adds_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
