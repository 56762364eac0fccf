/* A model to send I/O events to in few words, and to read the I/O views of. */
#pragma once

#include "unit.h"
#include "view/views.h"

#define VDA DEVICE_NUMBER(252, 0)
#define SDA DEVICE_NUMBER(8, 0)
#define ALL_SOURCES (SOURCES_DEFAULT | SOURCE_ALLOCATIONS | SOURCE_INTERFACES)
#define BENCH_IDENTITY 1    /* of what bench_open() opens */
#define BENCH_LOG_ROWS 1000 /* the iolog table stops growing here */

/* Set the options, and sources if not all, then call bench_start(). */
struct bench {
	struct model_options options;
	uint32_t sources;
	struct model *model;
	uint64_t now_ns;
	uint32_t pid, tid, cpu; /* of the events that follow */
	struct report report, log;
};

void bench_start(struct bench *bench);
void bench_finish(struct bench *bench);

/* Fills in the time, 2 ms after the last event, and the task. The iolog view sees it too. */
void bench_send(struct bench *bench, struct event event);
#define SEND(bench, event_type, ...)                                                               \
	bench_send(bench, (struct event){ .type = (event_type), __VA_ARGS__ })

/* These two also make the new task the current one. */
void bench_process(struct bench *bench, uint32_t pid, const char *comm);
void bench_thread(struct bench *bench, uint32_t tid, const char *comm);

/* The kind follows from the name: a path is a disk file, "tcp..." a socket, the rest generic. */
void bench_announce(struct bench *bench, int32_t fd, uint32_t identity, const char *name);
void bench_open(struct bench *bench, int32_t fd, const char *name);
/* Calls and requests take 1 ms. */
void bench_call(struct bench *bench, enum io_call call, int32_t fd, uint64_t bytes);
void bench_block(struct bench *bench, uint32_t disk, enum block_operation operation,
		 enum block_reason reason, uint64_t bytes, const char *file);

/* Renders the I/O views afresh, which ends the life of earlier tables. */
void bench_render(struct bench *bench);
const struct table *bench_table(const struct bench *bench, const char *name);

struct bench_row {
	const struct table *table;
	size_t index;
};

/* The first row whose @key holds @text. It must exist. */
struct bench_row bench_row(const struct bench *bench, const char *table, const char *key,
			   const char *text);
struct bench_row bench_row_at(const struct bench *bench, const char *table, size_t index);
size_t bench_rows(const struct bench *bench, const char *table);
/* Over the rows where the cell is not null. */
uint64_t bench_sum(const struct bench *bench, const char *table, const char *key);

const struct cell *row_cell(struct bench_row row, const char *key, enum cell_kind kind);
#define assert_number(row, key, expected)                                                          \
	assert_int_equal(row_cell(row, key, CELL_UNSIGNED)->unsigned_value, expected)
#define assert_real(row, key, expected)                                                            \
	assert_float_equal(row_cell(row, key, CELL_REAL)->real_value, expected, 1e-6)
#define assert_text(row, key, expected)                                                            \
	assert_string_equal(row_cell(row, key, CELL_TEXT)->text, expected)
#define assert_unknown(row, key) assert_non_null(row_cell(row, key, CELL_NULL))

#define FILE_ROW(bench, file_name) bench_row(bench, "io_files", "name", file_name)

/* A test whose state is a started bench with one process: 10, "app". */
#define APP_TEST(test) cmocka_unit_test_setup_teardown(test, bench_set_up, bench_tear_down)
int bench_set_up(void **state);
int bench_tear_down(void **state);
