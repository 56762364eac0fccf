#include "view/trace/event_line.h"

#include "base/cleanup.h"
#include "model/memory/change.h"
#include "view/common/stack_cells.h"
#include "view/io/scene.h"

static const struct column columns[] = {
	{ "time_ns", "TIME", COLUMN_TIME },
	{ "pid", NULL, COLUMN_ID },
	{ "tid", "TID", COLUMN_ID },
	{ "comm", NULL, COLUMN_TEXT },
	{ "kind", NULL, COLUMN_TEXT },
	{ "event", "EVENT", COLUMN_TEXT },
	{ "address", "ADDRESS", COLUMN_ADDRESS },
	{ "bytes", "SIZE", COLUMN_BYTES },
	{ "latency_ns", "TOOK", COLUMN_DURATION },
	{ "error", NULL, COLUMN_TEXT },
	{ "detail", NULL, COLUMN_TEXT },
	{ "name", NULL, COLUMN_PATH },
	{ "disk", NULL, COLUMN_TEXT },
	{ "queue_ns", NULL, COLUMN_DURATION },
	FRAME_COLUMNS,
	{ NULL, "DETAIL", COLUMN_TEXT },
	{ NULL, NULL, COLUMN_BOOL }, /* see event_row_is_major_fault() */
};

const struct table_schema events_table = { "events", NULL, TABLE_COLUMNS(columns), TABLE_ALL_ROWS };

static const char *comm_of(const struct event_stream *stream)
{
	if (stream->event->type == EVENT_PROCESS)
		return stream->event->process.comm;
	if (stream->event->type == EVENT_EXEC)
		return stream->event->exec.comm;
	return stream->process ? stream->process->comm : "";
}

static bool is_admitted(const struct event_stream *stream, const struct event_line *line)
{
	const struct filter *filter = stream->scene.context->filter;

	return (!filter->kinds || filter->kinds & line->kind) &&
	       filter_admits_task(filter, stream->event, comm_of(stream)) &&
	       filter_admits_file(filter, line->name ? line->name : "") &&
	       (line->has_address ? bounds_overlap(&filter->address, line->address, line->bytes)
				  : !filter->address.set) &&
	       bounds_admit(&filter->latency_ns, line->latency_ns) &&
	       bounds_admit(&filter->bytes, line->bytes);
}

void event_line_add(const struct event_stream *stream, struct event_line line)
{
	static const char *const kinds[] = { "task", "mapping", "fault", "pages", "file", "block" };
	const struct event *event = stream->event;

	if (!is_admitted(stream, &line))
		return;

	struct cell error = io_error_cell(line.error);
	const char *detail = line.detail ? line.detail : "";
	const char *name = line.name ? basename(line.name) : ""; /* so that it fits the line */
	uint32_t tid = event->tid ? event->tid : event->pid;
	AUTO_FREE char *words =
		xasprintf("%s%s%s%s%s", line.error ? error.text : "", line.error ? " " : "", detail,
			  *detail && *name ? " " : "", name);

	TABLE_ROW(stream->table, cell_uint(event->time_ns),
		  cell_if(event->pid, cell_uint(event->pid)), cell_if(tid, cell_uint(tid)),
		  cell_text(comm_of(stream)), cell_text(kinds[__builtin_ctz(line.kind)]),
		  cell_text(line.event), cell_if(line.has_address, cell_uint(line.address)),
		  cell_if(line.kind != ACTIVITY_TASK, cell_uint(line.bytes)),
		  cell_if(line.latency_ns, cell_uint(line.latency_ns)), error,
		  cell_text(line.detail), cell_text(line.name), cell_text(line.disk),
		  cell_if(line.kind == ACTIVITY_BLOCK, cell_uint(line.queue_ns)),
		  FRAME_CELLS(&stream->scene, event->stack), cell_text(words),
		  cell_uint(event->type == EVENT_FAULT && event->fault.flags & FAULT_MAJOR));
}

bool event_row_is_major_fault(struct row row)
{
	return table_row(row.table, row.index)[ARRAY_SIZE(columns) - 1].unsigned_value;
}
