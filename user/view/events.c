/* The events view: a readable line for each event, streamed as it passes. */
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "event/names.h"
#include "model/faults.h"
#include "model/io/operation.h"
#include "model/mirror.h"
#include "view/call_text.h"
#include "view/io/scene.h"
#include "view/scene.h"
#include "view/views.h"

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
	{ "frames", NULL, COLUMN_LIST },
	{ NULL, "DETAIL", COLUMN_TEXT },
};

static const struct table_schema schema = { "events", NULL, TABLE_COLUMNS(columns),
					    TABLE_ALL_ROWS };

struct stream {
	struct scene scene;
	struct table *table;
	const struct event *event;
	const struct process *process; /* NULL if it is not known, or not yet */
};

/* What is 0 or NULL does not apply. */
struct line {
	enum activity_kind kind;
	const char *event, *detail, *name;
	bool has_address;
	uint64_t address, bytes, latency_ns;
	uint32_t error;
};

static const char *comm_of(const struct stream *stream)
{
	if (stream->event->type == EVENT_PROCESS)
		return stream->event->process.comm;
	if (stream->event->type == EVENT_EXEC)
		return stream->event->exec.comm;
	return stream->process ? stream->process->comm : "";
}

static bool is_admitted(const struct stream *stream, const struct line *line)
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

static void add_line(const struct stream *stream, struct line line)
{
	static const char *const kinds[] = { "task", "mapping", "fault", "pages", "file", "block" };
	const struct event *event = stream->event;

	if (!is_admitted(stream, &line))
		return;

	struct cell error = io_error_cell(line.error);
	const char *detail = line.detail ? line.detail : "";
	const char *name = line.name ? line.name : "";
	AUTO_FREE char *words =
		xasprintf("%s%s%s%s%s", line.error ? error.text : "", line.error ? " " : "", detail,
			  *detail && *name ? " " : "", name);

	TABLE_ROW(stream->table, cell_uint(event->time_ns),
		  cell_if(event->pid, cell_uint(event->pid)),
		  cell_if(event->tid, cell_uint(event->tid)), cell_text(comm_of(stream)),
		  cell_text(kinds[__builtin_ctz(line.kind)]), cell_text(line.event),
		  cell_if(line.has_address, cell_uint(line.address)),
		  cell_if(line.kind != ACTIVITY_TASK, cell_uint(line.bytes)),
		  cell_if(line.latency_ns, cell_uint(line.latency_ns)), error,
		  cell_text(line.detail), cell_text(line.name),
		  scene_frames(&stream->scene, event->stack), cell_text(words));
}

static void add_task_line(const struct stream *stream, const char *event, const char *detail)
{
	add_line(stream, (struct line){ ACTIVITY_TASK, event, .detail = detail });
}

static void stream_process(const struct stream *stream)
{
	static const char *const origins[] = { "attach", "launch", "fork" };
	const struct process_event *process = &stream->event->process;
	AUTO_FREE char *detail = xasprintf("%s, child of %u", process->comm, process->parent_pid);

	if (!process->hidden)
		add_task_line(stream, origins[process->origin],
			      process->origin == PROCESS_FORKED ? detail : process->comm);
}

static void stream_exit(const struct stream *stream)
{
	int status = (int)stream->event->exit.status;
	AUTO_FREE char *detail = WIFSIGNALED(status) ? xasprintf("signal %d", WTERMSIG(status))
						     : xasprintf("status %d", WEXITSTATUS(status));

	add_task_line(stream, "exit", detail);
}

static const char *name_at(const struct stream *stream, uint64_t start, uint64_t length)
{
	const struct vma *vma =
		space_first_vma(stream->process->space, start, start + MAX(length, 1));

	return vma ? vma->name : NULL;
}

static void stream_call(const struct stream *stream)
{
	const struct map_call_event *call = &stream->event->map_call;
	bool is_new = call->call == MAP_CALL_MMAP || call->call == MAP_CALL_SHMAT;
	struct call_text arguments = call_arguments(call);

	add_line(stream,
		 (struct line){ ACTIVITY_MAPPING, map_call_name(call->call), arguments.text,
				is_new ? NULL : name_at(stream, call->address, call->length),
				call->address || call->length, call->address, call->length,
				call->latency_ns, call->error });
}

/* A call has a line of its own, so its read-back adds only the name of what it mapped. */
static bool tells_more(const struct stream *stream, const struct vma_info *info)
{
	const struct vma *known = space_first_vma(stream->process->space, info->start, info->end);

	if (stream->event->vmas.cause == CAUSE_CALL)
		return info->flags & VMA_FILE && (!known || !vma_same_backing(known, info));
	return !known || !vma_matches(known, info);
}

static void stream_vmas(const struct stream *stream)
{
	static const char *const events[CAUSE_AUDIT + 1] = { [CAUSE_CALL] = "mapped",
							     [CAUSE_FAULT] = "grown",
							     [CAUSE_EXEC] = "mapped",
							     [CAUSE_AUDIT] = "found" };
	const struct vmas_event *event = &stream->event->vmas;

	for (uint32_t i = 0; events[event->cause] && i < event->count; i++) {
		const struct vma_info *vma = &event->vmas[i];
		struct permission_text permissions = vma_permissions(vma->flags);

		if (tells_more(stream, vma))
			add_line(stream,
				 (struct line){ ACTIVITY_MAPPING, events[event->cause],
						permissions.text, vma->name, true, vma->start,
						.bytes = vma->end - vma->start });
	}
}

static void stream_pages(const struct stream *stream)
{
	static const char *const causes[CAUSE_AUDIT + 1] = { [CAUSE_CALL] = "by the call",
							     [CAUSE_FAULT] = "around the fault",
							     [CAUSE_EXEC] = "by exec",
							     [CAUSE_AUDIT] = "found by a check" };
	const struct pages_event *event = &stream->event->pages;
	const struct space *space = stream->process->space;
	struct page_run run = page_run_from_event(event, space->pages.page_shift);
	uint64_t change = 0;

	if (!causes[event->cause] || mirror_agrees(stream->scene.context->model, stream->event))
		return;
	SPACE_FOR_EACH_VMA_IN(vma, space, run.start, run.end) {
		struct page_run part = page_run_clip(&run, vma->range.start, vma->range.end);

		if (event->cause == CAUSE_FAULT && part.state == PAGES_LISTED)
			page_tree_add_known(space_pages_of(space, vma), &part);
		change += page_run_resident_bytes(&part) -
			  page_tree_resident_in(space_pages_of(space, vma), part.start, part.end);
	}

	AUTO_FREE char *detail =
		xasprintf("%s%s %s", units_byte_change((int64_t)change).text,
			  run.state == PAGES_HUGE ? " huge" : "", causes[event->cause]);

	add_line(stream, (struct line){ ACTIVITY_PAGES, "pages", detail,
					name_at(stream, run.start, run.end - run.start), true,
					run.start, .bytes = run.end - run.start });
}

static void stream_fault(const struct stream *stream)
{
	const struct fault_event *fault = &stream->event->fault;
	char detail[64];

	snprintf(detail, sizeof(detail), "%s%s%s",
		 fault_kind_name(faults_classify(stream->process->space, fault)),
		 fault->flags & FAULT_MAJOR ? " major" : "",
		 fault->flags & FAULT_IN_KERNEL ? " in a syscall" : "");
	add_line(stream, (struct line){ ACTIVITY_FAULT, "fault", detail,
					name_at(stream, fault->address, 0), true, fault->address,
					fault->entry_shift ? UINT64_C(1) << fault->entry_shift : 0,
					.latency_ns = fault->latency_ns });
}

static void stream_io(const struct stream *stream)
{
	const struct event *event = stream->event;
	const struct io_model *io = model_io(stream->scene.context->model);
	struct io_operation operation =
		io_operation_of(event, io_tasks_find_process(&io->tasks, event->pid));
	struct line line = { .name = operation.file,
			     .bytes = io_operation_bytes(&operation),
			     .latency_ns = io_operation_latency_ns(&operation) };
	char detail[64];

	if (event->type == EVENT_BLOCK) {
		snprintf(detail, sizeof(detail), "%s (%s)",
			 block_operation_name(event->block.operation),
			 block_reason_name(event->block.reason));
		line.kind = ACTIVITY_BLOCK;
		line.event = "block";
		line.detail = detail;
		line.error = event->block.error;
	} else {
		snprintf(detail, sizeof(detail), "fd %d", event->io_call.fd);
		line.kind = ACTIVITY_FILE;
		line.event = io_call_name(event->io_call.call);
		line.detail = event->io_call.fd == NO_DESCRIPTOR ? NULL : detail;
		line.error = event->io_call.error;
	}
	add_line(stream, line);
}

static void stream_known_process(const struct stream *stream)
{
	const struct event *event = stream->event;

	switch (event->type) {
	case EVENT_EXEC:
		add_task_line(stream, "exec", event->exec.comm);
		break;
	case EVENT_EXIT:
		stream_exit(stream);
		break;
	case EVENT_THREAD:
		add_task_line(stream, "thread", event->thread.comm);
		break;
	case EVENT_THREAD_EXIT:
		add_task_line(stream, "thread_exit", NULL);
		break;
	case EVENT_MAP_CALL:
		stream_call(stream);
		break;
	case EVENT_VMAS:
		stream_vmas(stream);
		break;
	case EVENT_PAGES:
		stream_pages(stream);
		break;
	case EVENT_FAULT:
		stream_fault(stream);
		break;
	default:
		break;
	}
}

static void stream_events(const struct view_context *context, const struct event *event,
			  struct table *table)
{
	struct stream stream = { scene_of(context, NULL), table, event,
				 process_table_find(model_processes(context->model), event->pid) };

	if (event->type == EVENT_LOSS)
		table_add_note(table, "Lost %s event%s (%s) before %s.",
			       units_count(event->loss.count).text, plural(event->loss.count),
			       loss_kind_name(event->loss.kind),
			       units_duration(event->time_ns).text);
	else if (event->type == EVENT_PROCESS)
		stream_process(&stream);
	else if (stream.process && stream.process->hidden)
		return;
	else if (event->type == EVENT_IO_CALL || event->type == EVENT_BLOCK)
		stream_io(&stream);
	else if (stream.process)
		stream_known_process(&stream);
}

const struct view events_view = {
	.name = "events",
	.summary = "a line for every event",
	.stream_schema = &schema,
	.stream = stream_events,
};
