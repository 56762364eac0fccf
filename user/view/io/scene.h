/* What every I/O table is made from and with. */
#pragma once

#include "model/io/state.h"
#include "model/parts.h"
#include "view/common/view.h"

struct io_scene {
	const struct io_model *io;
	const struct trace_info *trace;
	struct report *report;
	uint64_t kernel_read_bytes;            /* from storage, by its own accounting */
	bool has_calls, has_block, has_faults; /* without its source, a figure is null */
};

struct io_scene io_scene_of(const struct view_context *context, struct report *report);

/* A table that programs always get. Text has only its notes, until io_table_show() is called. */
struct table *io_table_add(const struct io_scene *scene, const struct table_schema *schema);
/* Shows the table in text if it has rows. */
void io_table_show(struct table *table);

/* Adds a note with the reason if @source is missing. */
void io_note_unavailable(const struct io_scene *scene, struct table *table, enum source source,
			 const char *subject);

typedef ARRAY(const void *) io_rows;

/* Appends the rows of @ledger that @wanted accepts. */
void io_rows_gather(io_rows *rows, const struct ledger *ledger,
		    bool (*wanted)(const struct io_usage *usage));
/* The rows that @wanted accepts, the busiest first. */
io_rows io_rows_ranked(const struct ledger *ledger, bool (*wanted)(const struct io_usage *usage));
/* Compares two items of io_rows from one ledger for qsort(). */
int io_busiest_first(const void *left, const void *right);

/* Each disk followed by its partitions, in the order of their numbers. */
io_rows io_devices_in_order(const struct io_model *io);

static inline struct cell io_call_cell(const struct io_scene *scene, uint64_t value)
{
	return cell_if(scene->has_calls, cell_uint(value));
}

static inline struct cell io_block_cell(const struct io_scene *scene, uint64_t value)
{
	return cell_if(scene->has_block, cell_uint(value));
}

/* Null for 0, which stands for an unknown process, thread or time. */
static inline struct cell io_nonzero_cell(uint64_t value)
{
	return cell_if(value != 0, cell_uint(value));
}

static inline struct cell io_mean_cell(uint64_t sum, uint64_t count)
{
	return count ? cell_uint((sum + count / 2) / count) : cell_null();
}

/* The name of @error, such as "ENOENT"; null for 0. */
struct cell io_error_cell(uint32_t error);
