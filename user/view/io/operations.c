#include "view/io/operations.h"

#include <stdio.h>

#include "event/names.h"

const struct column io_operation_columns[IO_OPERATION_COLUMNS] = {
	{ "time_ns", "TIME", COLUMN_TIME },
	{ "pid", NULL, COLUMN_ID },
	{ "tid", "TID", COLUMN_ID },
	{ "comm", "COMMAND", COLUMN_TEXT },
	{ "cpu", NULL, COLUMN_ID },
	{ "class", NULL, COLUMN_TEXT },
	{ "name", NULL, COLUMN_TEXT },
	{ NULL, "OPERATION", COLUMN_TEXT },
	{ "bytes", "SIZE", COLUMN_BYTES },
	{ "latency_ns", "LATENCY", COLUMN_DURATION },
	{ "error", NULL, COLUMN_TEXT },
	{ "fd", NULL, COLUMN_ID },
	{ "output_fd", NULL, COLUMN_ID },
	{ "output_file", NULL, COLUMN_PATH },
	{ "disk", NULL, COLUMN_TEXT },
	{ "sector", NULL, COLUMN_ID },
	{ "reason", NULL, COLUMN_TEXT },
	{ "queue_ns", NULL, COLUMN_DURATION },
	{ "counts_request", NULL, COLUMN_BOOL },
	{ "file", "FILE", COLUMN_PATH },
};

#define WHO_CELLS(event, comm)                                                                     \
	cell_uint((event)->time_ns), io_nonzero_cell((event)->pid), io_nonzero_cell((event)->tid), \
		cell_text(comm), cell_uint((event)->cpu)

/* One column for people, where programs get several: "read ENOENT", "vda read (fault)". */
#define LABEL_BYTES 96

static struct cell descriptor_cell(int32_t fd)
{
	return cell_if(fd >= 0, cell_uint((uint64_t)fd));
}

static void add_call(struct table *table, const struct io_operation *operation)
{
	const struct io_call_event *call = &operation->event.io_call;
	enum io_class class = io_call_class(call->call);
	bool moves_bytes =
		class == IO_CLASS_READ || class == IO_CLASS_WRITE || class == IO_CLASS_TRANSFER;
	struct cell error = io_error_cell(call->error);
	char label[LABEL_BYTES];

	snprintf(label, sizeof(label), "%s%s%s", io_call_name(call->call), call->error ? " " : "",
		 call->error ? error.text : "");
	TABLE_ROW(table, WHO_CELLS(&operation->event, operation->comm),
		  cell_text(io_class_name(class)), cell_text(io_call_name(call->call)),
		  cell_text(label), cell_if(moves_bytes, cell_uint(io_operation_bytes(operation))),
		  io_nonzero_cell(call->latency_ns), error, descriptor_cell(call->fd),
		  descriptor_cell(call->output_fd), cell_text(operation->output_file), cell_null(),
		  cell_null(), cell_null(), cell_null(), cell_null(), cell_text(operation->file));
}

static void add_request(struct table *table, const struct io_model *io,
			const struct io_operation *operation)
{
	const struct block_event *block = &operation->event.block;
	const struct io_device *disk = id_map_get(&io->devices.by_number, block->disk);
	const char *name = block_operation_name(block->operation);
	const char *reason = block_reason_name(block->reason);
	struct cell error = io_error_cell(block->error);
	char label[LABEL_BYTES];

	snprintf(label, sizeof(label), "%.32s %s (%s)", disk ? disk->name : "disk", name,
		 block->error ? error.text : reason);
	TABLE_ROW(table, WHO_CELLS(&operation->event, operation->comm), cell_text("block"),
		  cell_text(name), cell_text(label), cell_uint(block->bytes),
		  io_nonzero_cell(block->device_ns), error, cell_null(), cell_null(), cell_null(),
		  cell_text(disk ? disk->name : NULL),
		  cell_if(block->operation != BLOCK_FLUSH, cell_uint(block->sector)),
		  cell_text(reason), cell_uint(block->queue_ns), cell_uint(block->counts_request),
		  cell_text(operation->file));
}

void io_add_operation(struct table *table, const struct io_model *io,
		      const struct io_operation *operation)
{
	if (operation->event.type == EVENT_BLOCK)
		add_request(table, io, operation);
	else
		add_call(table, operation);
}
