/* The iolog view: a row for each system call and block request, streamed as it completes. */
#include "view/io/operations.h"

static const struct table_schema schema = {
	.name = "iolog",
	TABLE_COLUMNS(io_operation_columns),
	.screen_rows = TABLE_ALL_ROWS,
};

static void stream_iolog(const struct view_context *context, const struct event *event,
			 struct table *table)
{
	if (event->type != EVENT_IO_CALL && event->type != EVENT_BLOCK)
		return;

	const struct filter *filter = context->filter;
	const struct io_model *io = model_io(context->model);
	const struct io_process *process = io_tasks_find_process(&io->tasks, event->pid);
	uint32_t kind = event->type == EVENT_BLOCK ? ACTIVITY_BLOCK : ACTIVITY_FILE;
	struct io_operation operation = io_operation_of(event, process);

	if ((process && process->hidden) || (filter->kinds && !(filter->kinds & kind)))
		return;
	if (io_operation_admitted(&operation, filter))
		io_add_operation(table, io, &operation);
}

const struct view iolog_view = {
	.name = "iolog",
	.summary = "every I/O system call and block request",
	.stream_schema = &schema,
	.stream = stream_iolog,
};
