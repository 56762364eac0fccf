/* The events view: a readable line for each event, streamed as it passes. */
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "event/names.h"
#include "model/io/operation.h"
#include "model/io/state.h"
#include "model/memory/faults.h"
#include "model/mirror.h"
#include "view/common/call_text.h"
#include "view/trace/event_line.h"

static void add_task_line(const struct event_stream *stream, const char *event, const char *detail)
{
	event_line_add(stream, (struct event_line){ ACTIVITY_TASK, event, .detail = detail });
}

static const char *origin_word(enum process_origin origin)
{
	switch (origin) {
	case PROCESS_LAUNCHED:
		return "launch";
	case PROCESS_FORKED:
		return "fork";
	case PROCESS_ATTACHED:
	case PROCESS_FOUND:
		break;
	}
	return "attach";
}

static void stream_process(const struct event_stream *stream)
{
	const struct process_event *process = &stream->event->process;
	AUTO_FREE char *detail = xasprintf("%s, child of %u", process->comm, process->parent_pid);

	if (!process->hidden)
		add_task_line(stream, origin_word(process->origin),
			      process->origin == PROCESS_FORKED ? detail : process->comm);
}

static void stream_exit(const struct event_stream *stream)
{
	const struct exit_event *end = &stream->event->exit;
	int status = (int)end->status;
	char detail[64];

	if (end->moved_away)
		snprintf(detail, sizeof(detail), "from the cgroup only; it runs on");
	else if (WIFSIGNALED(status))
		snprintf(detail, sizeof(detail), "signal %d%s", WTERMSIG(status),
			 end->oom_killed ? ", from the OOM killer" : "");
	else
		snprintf(detail, sizeof(detail), "status %d", WEXITSTATUS(status));
	add_task_line(stream, "exit", detail);
}

static const char *name_at(const struct event_stream *stream, uint64_t start, uint64_t length)
{
	const struct vma *vma =
		space_first_vma(stream->process->space, start, start + MAX(length, 1));

	return vma ? vma->name : NULL;
}

static void stream_call(const struct event_stream *stream)
{
	const struct map_call_event *call = &stream->event->map_call;
	bool is_new = call->call == MAP_CALL_MMAP || call->call == MAP_CALL_SHMAT;
	struct call_text arguments = call_arguments(call);

	event_line_add(stream, (struct event_line){
				       ACTIVITY_MAPPING, map_call_name(call->call), arguments.text,
				       is_new ? NULL : name_at(stream, call->address, call->length),
				       call->address || call->length, call->address, call->length,
				       call->latency_ns, .error = call->error });
}

/* A call has a line of its own, so its read-back adds only the name of what it mapped. */
static bool tells_more(const struct event_stream *stream, const struct vma_info *info)
{
	const struct vma *known = space_first_vma(stream->process->space, info->start, info->end);

	if (stream->event->vmas.cause == CAUSE_CALL)
		return info->flags & VMA_FILE && (!known || !vma_same_backing(known, info));
	return !known || !vma_matches(known, info);
}

static void stream_vmas(const struct event_stream *stream)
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
			event_line_add(stream,
				       (struct event_line){ ACTIVITY_MAPPING, events[event->cause],
							    permissions.text, vma->name, true,
							    vma->start,
							    .bytes = vma->end - vma->start });
	}
}

static void stream_pages(const struct event_stream *stream)
{
	static const char *const causes[CAUSE_AUDIT + 1] = { [CAUSE_CALL] = "by the call",
							     [CAUSE_FAULT] = "around the fault",
							     [CAUSE_EXEC] = "by exec",
							     [CAUSE_AUDIT] = "found by a check" };
	const struct pages_event *event = &stream->event->pages;
	const struct space *space = stream->process->space;
	struct page_run run = page_run_from_event(event, space->pages.page_shift);

	if (!causes[event->cause] || mirror_agrees(stream->scene.context->model, stream->event))
		return;
	SPACE_FOR_EACH_VMA_IN(vma, space, run.start, run.end) {
		const struct page_tree *pages = space_pages_of(space, vma);
		struct page_run part = page_run_clip(&run, vma->range.start, vma->range.end);
		char detail[64];

		if (event->cause == CAUSE_FAULT && part.state == PAGES_LISTED &&
		    !page_tree_add_known(pages, &part))
			continue;

		uint64_t change = page_run_resident_bytes(&part) -
				  page_tree_resident_in(pages, part.start, part.end);

		snprintf(detail, sizeof(detail), "%s%s %s", units_byte_change((int64_t)change).text,
			 run.state == PAGES_HUGE ? " huge" : "", causes[event->cause]);
		if (change || run.state == PAGES_HUGE)
			event_line_add(stream,
				       (struct event_line){ ACTIVITY_PAGES, "pages", detail,
							    vma->name, true, part.start,
							    .bytes = part.end - part.start });
	}
}

static void stream_fault(const struct event_stream *stream)
{
	const struct fault_event *fault = &stream->event->fault;
	char detail[64];

	snprintf(detail, sizeof(detail), "%s%s%s",
		 fault_kind_name(faults_classify(stream->process->space, fault)),
		 fault->flags & FAULT_MAJOR ? " major" : "",
		 fault->flags & FAULT_IN_KERNEL ? " in a syscall" : "");
	event_line_add(stream, (struct event_line){
				       ACTIVITY_FAULT, "fault", detail,
				       name_at(stream, fault->address, 0), true, fault->address,
				       fault->entry_shift ? UINT64_C(1) << fault->entry_shift : 0,
				       .latency_ns = fault->latency_ns });
}

static void stream_io(const struct event_stream *stream)
{
	const struct event *event = stream->event;
	const struct io_model *io = model_io(stream->scene.context->model);
	struct io_operation operation =
		io_operation_of(event, io_tasks_find_process(&io->tasks, event->pid));
	struct event_line line = { .name = operation.file,
				   .bytes = io_operation_bytes(&operation),
				   .latency_ns = io_operation_latency_ns(&operation) };
	char detail[64];

	if (event->type == EVENT_BLOCK) {
		const struct io_device *disk =
			id_map_get(&io->devices.by_number, event->block.disk);

		snprintf(detail, sizeof(detail), "%s (%s)",
			 block_operation_name(event->block.operation),
			 block_reason_name(event->block.reason));
		line.kind = ACTIVITY_BLOCK;
		line.event = "block";
		line.detail = detail;
		line.error = event->block.error;
		line.disk = disk ? disk->name : NULL;
		line.queue_ns = event->block.queue_ns;
	} else {
		snprintf(detail, sizeof(detail), "fd %d", event->io_call.fd);
		line.kind = ACTIVITY_FILE;
		line.event = io_call_name(event->io_call.call);
		line.detail = event->io_call.fd == NO_DESCRIPTOR ? NULL : detail;
		line.error = event->io_call.error;
	}
	event_line_add(stream, line);
}

static void stream_known_process(const struct event_stream *stream)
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
	struct event_stream stream = { scene_of(context, NULL), table, event,
				       process_table_find(model_processes(context->model),
							  event->pid) };

	if (event->type == EVENT_LOSS)
		table_add_note(table, "Lost %s event%s (%s) before %s.",
			       units_count(event->loss.count).text, plural(event->loss.count),
			       event->loss.cause == LOSS_LOG_DAMAGED
				       ? "the log is damaged"
				       : loss_kind_name(event->loss.kind),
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
	.needs_call_results = true,
	.summary = "a line for every event",
	.stream_schema = &events_table,
	.stream = stream_events,
};
