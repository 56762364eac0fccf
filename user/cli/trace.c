/* The trace command: sends a live run's events to the log and to the reporter. */
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/option_table.h"
#include "cli/output.h"
#include "cli/reporter.h"
#include "live/live.h"
#include "log/writer.h"

#define DEFAULT_INTERVAL NS_PER_SECOND

struct trace {
	struct output log, report; /* either may be closed */
	bool log_takes_stdout;
	struct log_writer *writer;
	struct reporter *reporter;
	bool started, ended, failed;
	uint64_t time_ns;
};

static void fail(struct trace *trace, const struct error *error)
{
	message("%s", error->message);
	trace->failed = true;
}

static int open_outputs(struct trace *trace, const struct options *options, struct error *error)
{
	if (options->log_path && output_open(&trace->log, options->log_path, OUTPUT_LOG, error))
		return -1;
	trace->log_takes_stdout = output_collides(&trace->log, STDOUT_FILENO) ||
				  (options->log_path && strcmp(options->log_path, "-") == 0);
	if (!options->report_path && trace->log_takes_stdout)
		return 0;
	if (output_open(&trace->report, options->report_path ? options->report_path : "-",
			OUTPUT_REPORT, error))
		return -1;
	if (output_collides(&trace->log, fileno(trace->report.stream)))
		return error_set(error, "-o and --report lead to the same file; choose two");
	return 0;
}

static void begin_outputs(struct trace *trace)
{
	struct error error;

	trace->started = true;
	if (output_begin(&trace->report, &error))
		fail(trace, &error);
	if (output_begin(&trace->log, &error))
		fail(trace, &error);
	else if (trace->log.stream)
		trace->writer = log_writer_create(trace->log.stream);
}

/* When one output fails, the other still gets every event that comes while the trace stops. */
static bool accept_event(void *context, const struct event *event)
{
	struct trace *trace = context;

	if (!trace->started)
		begin_outputs(trace);
	trace->time_ns = event->time_ns;
	trace->ended = event->type == EVENT_END;

	bool logged = !trace->writer || log_writer_add(trace->writer, event) == 0;

	return reporter_accept(trace->reporter, event) && logged && !trace->failed;
}

static void close_outputs(struct trace *trace)
{
	int log_error = trace->writer ? log_writer_flush(trace->writer) : 0;
	int report_error = trace->started ? reporter_finish(trace->reporter, trace->time_ns) : 0;
	struct error error;

	trace->failed |= trace->started && reporter_gave_up(trace->reporter);
	if (output_close(&trace->report, report_error, &error))
		fail(trace, &error);
	if (output_close(&trace->log, log_error, &error))
		fail(trace, &error);
	if (trace->writer && log_writer_check_complete(trace->writer, &error))
		fail(trace, &error);
	if (trace->writer)
		log_writer_destroy(trace->writer);
	if (trace->reporter)
		reporter_destroy(trace->reporter);
}

static uint32_t sources_wanted(const struct options *options)
{
	uint32_t sources = options->sources ? options->sources : SOURCES_DEFAULT;

	for (const struct view *const *view = views; *view; view++)
		if (view_list_has(&options->final_views, *view) ||
		    view_list_has(&options->live_views, *view))
			sources |= (*view)->sources;
	return sources;
}

/* Returns the launched command's status. */
static int follow_targets(struct trace *trace, const struct options *options)
{
	const struct live_options live = {
		.pids = (const pid_t *)options->pids.ids.items,
		.pid_count = options->pids.ids.count,
		.follow = options->follow,
		.cgroup = options->cgroup,
		.all = options->all,
		.command = options->launch,
		.command_output_to_stderr = trace->log_takes_stdout,
		.interval_ns = options->interval.given ? options->interval.ns : DEFAULT_INTERVAL,
		.duration_ns = options->duration_ns,
		.sources = sources_wanted(options),
		.stacks = options->stacks,
		.buffer_bytes = options->buffer_bytes,
		.version = VMBPF_VERSION,
	};
	const struct event_sink sink = { accept_event, trace };
	struct live_result result = { 0 };
	struct error error;

	trace->reporter = reporter_create(options, trace->report.stream, NULL);
	if (live_run(&live, reporter_model(trace->reporter), &sink, &result, &error))
		fail(trace, &error);
	else if (!trace->ended)
		accept_event(trace, &(struct event){ .type = EVENT_END,
						     .time_ns = trace->time_ns,
						     .end.reason = END_OUTPUT_FAILED });
	return result.command_status;
}

static int run_trace(const struct options *options)
{
	struct trace trace = { 0 };
	struct error error;
	int status = STATUS_FINE;

	if (open_outputs(&trace, options, &error))
		fail(&trace, &error);
	else
		status = follow_targets(&trace, options);
	close_outputs(&trace);
	if (!trace.failed || status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND)
		return status;
	return options->launch ? STATUS_FAILED_WITH_COMMAND : STATUS_FAILED;
}

static int check_trace(const struct options *options, struct error *error)
{
	int targets =
		!!options->launch + !!options->pids.ids.count + !!options->cgroup + options->all;

	if (options->launch && !options->launch[0])
		return error_set(error, "a command must follow --");
	if (targets > 1)
		return error_set(error,
				 "-p, --cgroup, --all and -- COMMAND conflict; give one of them");
	if (!targets)
		return error_set(error,
				 "nothing to trace; give -p PID, --cgroup PATH or -- COMMAND");
	if (options->log_path && options->report_path &&
	    strcmp(options->log_path, options->report_path) == 0 &&
	    strcmp(options->log_path, "/dev/null") != 0)
		return error_set(error, "-o and --report name the same file; choose two");
	return 0;
}

const struct command trace_command = {
	.synopsis = "  vmbpf [OPTION...] -p PID[,PID...]\n"
		    "  vmbpf [OPTION...] -- COMMAND [ARGUMENT...]\n"
		    "  vmbpf [OPTION...] --cgroup PATH | --all\n",
	.groups = GROUP_CAPTURE | GROUP_REPORT | GROUP_FILTER,
	.check = check_trace,
	.run = run_trace,
};
