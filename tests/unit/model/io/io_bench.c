#include "model/io/io_bench.h"

#include <string.h>

#include "view/views.h"

void bench_start(struct bench *bench)
{
	bench->model = model_create(&bench->options);
	report_add_table(&bench->log, iolog_view.stream_schema);
	SEND(bench, EVENT_START,
	     .start = { .version = "",
			.kernel = "",
			.architecture = "",
			.page_size = 4096,
			.sources = bench->sources ? bench->sources : ALL_SOURCES });
}

void bench_finish(struct bench *bench)
{
	report_clear(&bench->report);
	report_clear(&bench->log);
	model_destroy(bench->model);
}

static struct view_context context_of(const struct bench *bench)
{
	return (struct view_context){ .model = bench->model,
				      .filter = &bench->options.filter,
				      .time_ns = bench->now_ns,
				      .final = true };
}

void bench_send(struct bench *bench, struct event event)
{
	struct view_context context = context_of(bench);
	struct table *log = bench->log.tables.items[0];

	event.time_ns = bench->now_ns += 2 * NS_PER_MS;
	event.pid = bench->pid;
	event.tid = bench->tid;
	event.cpu = bench->cpu;
	if (table_row_count(log) < BENCH_LOG_ROWS)
		iolog_view.stream(&context, &event, log);
	model_apply(bench->model, &event);
}

void bench_process(struct bench *bench, uint32_t pid, const char *comm)
{
	bench->pid = bench->tid = pid;
	SEND(bench, EVENT_PROCESS, .process = { .comm = comm });
}

void bench_thread(struct bench *bench, uint32_t tid, const char *comm)
{
	bench->tid = tid;
	SEND(bench, EVENT_THREAD, .thread = { comm });
}

static struct descriptor_event describe(int32_t fd, uint32_t identity, const char *name)
{
	struct descriptor_event descriptor = { .fd = fd, .identity = identity, .name = name };

	if (name[0] != '/')
		descriptor.kind = strncmp(name, "tcp", 3) == 0 ? DESCRIPTOR_NET : DESCRIPTOR_OTHER;
	descriptor.generic = descriptor.kind == DESCRIPTOR_OTHER;
	return descriptor;
}

void bench_announce(struct bench *bench, int32_t fd, uint32_t identity, const char *name)
{
	SEND(bench, EVENT_DESCRIPTOR, .descriptor = describe(fd, identity, name));
}

void bench_open(struct bench *bench, int32_t fd, const char *name)
{
	struct descriptor_event descriptor = describe(fd, BENCH_IDENTITY, name);

	descriptor.opened = true;
	SEND(bench, EVENT_DESCRIPTOR, .descriptor = descriptor);
	bench_call(bench, IO_CALL_OPENAT, fd, 0);
}

void bench_call(struct bench *bench, enum io_call call, int32_t fd, uint64_t bytes)
{
	SEND(bench, EVENT_IO_CALL, .io_call = { call, 0, fd, NO_DESCRIPTOR, bytes, NS_PER_MS });
}

void bench_block(struct bench *bench, uint32_t disk, enum block_operation operation,
		 enum block_reason reason, uint64_t bytes, const char *file)
{
	SEND(bench, EVENT_BLOCK,
	     .block = { .operation = operation,
			.reason = reason,
			.disk = disk,
			.partition = disk,
			.counts_request = true,
			.bytes = bytes,
			.device_ns = NS_PER_MS,
			.file = file });
}

void bench_render(struct bench *bench)
{
	struct view_context context = context_of(bench);

	report_clear(&bench->report);
	io_view.render(&context, &bench->report);
	latency_view.render(&context, &bench->report);
	allocations_view.render(&context, &bench->report);
	interfaces_view.render(&context, &bench->report);
}

const struct table *bench_table(const struct bench *bench, const char *name)
{
	const struct table *table =
		report_find_table(strcmp(name, "iolog") == 0 ? &bench->log : &bench->report, name);

	assert_non_null(table);
	return table;
}

struct bench_row bench_row(const struct bench *bench, const char *table, const char *key,
			   const char *text)
{
	struct bench_row row = { bench_table(bench, table), 0 };

	for (const struct cell *cell; (cell = table_cell(row.table, row.index, key)); row.index++)
		if (cell->kind == CELL_TEXT && strcmp(cell->text, text) == 0)
			return row;
	fail_msg("%s has no row whose %s is %s", table, key, text);
	return row;
}

struct bench_row bench_row_at(const struct bench *bench, const char *table, size_t index)
{
	return (struct bench_row){ bench_table(bench, table), index };
}

size_t bench_rows(const struct bench *bench, const char *table)
{
	return table_row_count(bench_table(bench, table));
}

uint64_t bench_sum(const struct bench *bench, const char *table, const char *key)
{
	const struct table *found = bench_table(bench, table);
	uint64_t sum = 0;

	for (size_t row = 0; row < table_row_count(found); row++) {
		const struct cell *cell = table_cell(found, row, key);

		if (cell->kind != CELL_NULL)
			sum += cell->unsigned_value;
	}
	return sum;
}

const struct cell *row_cell(struct bench_row row, const char *key, enum cell_kind kind)
{
	const struct cell *cell = table_cell(row.table, row.index, key);

	if (!cell || cell->kind != kind)
		fail_msg("row %zu of %s lacks %s, or has another kind of value there", row.index,
			 row.table->schema->name, key);
	return cell;
}

int bench_set_up(void **state)
{
	struct bench *bench = NEW(struct bench);

	bench_start(bench);
	bench_process(bench, 10, "app");
	*state = bench;
	return 0;
}

int bench_tear_down(void **state)
{
	bench_finish(*state);
	free(*state);
	return 0;
}
