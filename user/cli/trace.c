/* The trace command: sends a live run's events to the log and to the reporter. */
#include <unistd.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/option_table.h"
#include "cli/output.h"
#include "cli/reporter.h"
#include "live/live.h"

#define DEFAULT_INTERVAL NS_PER_SECOND

struct trace {
	struct output report;
	struct reporter *reporter;
	bool started, ended, failed;
	uint64_t time_ns;
};

static void fail(struct trace *trace, const struct error *error)
{
	message("%s", error->message);
	trace->failed = true;
}

static bool accept_event(void *context, const struct event *event)
{
	struct trace *trace = context;
	struct error error;

	if (event->type == EVENT_START) {
		trace->started = true;
		if (output_begin(&trace->report, &error))
			fail(trace, &error);
	}
	trace->time_ns = event->time_ns;
	return reporter_accept(trace->reporter, event) && !trace->failed;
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

static struct live_options live_options_from(const struct options *options)
{
	return (struct live_options){
		.pids = (const pid_t *)options->pids.ids.items,
		.pid_count = options->pids.ids.count,
		.follow = options->follow,
		.command = options->launch,
		.interval_ns = options->interval.given ? options->interval.ns : DEFAULT_INTERVAL,
		.duration_ns = options->duration_ns,
		.sources = sources_wanted(options),
		.stacks = options->stacks,
		.buffer_bytes = options->buffer_bytes,
		.version = VMBPF_VERSION,
	};
}

static int run_trace(const struct options *options)
{
	int failure = options->launch ? STATUS_FAILED_WITH_COMMAND : STATUS_FAILED;
	struct live_options live = live_options_from(options);
	struct live_result result = { 0 };
	struct trace trace = { 0 };
	struct error error;

	if (output_open(&trace.report, options->report_path ? options->report_path : "-",
			OUTPUT_REPORT, &error)) {
		fail(&trace, &error);
		return failure;
	}
	trace.reporter =
		reporter_create(&(struct reporter_setup){ options, trace.report.stream, NULL });
	if (live_run(&live, reporter_model(trace.reporter),
		     &(struct event_sink){ accept_event, &trace }, &result, &error)) {
		fail(&trace, &error);
		if (result.command_status)
			failure = result.command_status;
	}
	if (output_close(&trace.report,
			 trace.started ? reporter_finish(trace.reporter, trace.time_ns) : 0,
			 &error))
		fail(&trace, &error);
	reporter_destroy(trace.reporter);
	return trace.failed ? failure : result.command_status;
}

static int check_trace(const struct options *options, struct error *error)
{
	if (options->launch && !options->launch[0])
		return error_set(error, "a command must follow --");
	if (options->launch && options->pids.ids.count)
		return error_set(error, "-p and -- COMMAND conflict; give one of them");
	if (!options->launch && !options->pids.ids.count)
		return error_set(error, "nothing to trace; give -p PID or -- COMMAND");
	return 0;
}

const struct command trace_command = {
	.synopsis = "  vmbpf [OPTION...] -p PID[,PID...]\n"
		    "  vmbpf [OPTION...] -- COMMAND [ARGUMENT...]\n",
	.groups = GROUP_CAPTURE | GROUP_REPORT | GROUP_FILTER,
	.check = check_trace,
	.run = run_trace,
};
