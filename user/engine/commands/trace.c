#include "engine/commands/trace.h"

#include <string.h>
#include <unistd.h>

#include "base/version.h"
#include "engine/commands/snapshot.h"
#include "engine/recorder/logbook.h"
#include "engine/report/prom_file.h"
#include "model/parts.h"
#include "output/message.h"

#define DEFAULT_INTERVAL NS_PER_SECOND

struct trace {
	const struct options *options;
	const struct spectator *spectator; /* takes the place of the report; or NULL */
	struct prom_file metrics;
	struct logbook log;
	struct output report; /* closed if the log takes its place */
	struct outlet report_outlet;
	bool log_takes_stdout;
	struct model *model;
	struct reporter *reporter;
	bool started, ended, failed, fails_check;
	int command_status;
	uint64_t time_ns;
};

static void fail(struct trace *trace, const struct error *error)
{
	message("%s", error->message);
	trace->failed = true;
}

static int open_outputs(struct trace *trace, const struct options *options, struct error *error)
{
	if (logbook_open(&trace->log, options, error))
		return -1;
	trace->log_takes_stdout = output_collides(&trace->log.output, STDOUT_FILENO) ||
				  (options->log_path && strcmp(options->log_path, "-") == 0);
	if (trace->spectator || (!options->report_path && trace->log_takes_stdout))
		return 0;
	if (output_open(&trace->report, options->report_path ? options->report_path : "-",
			OUTPUT_REPORT, error))
		return -1;
	if (output_collides(&trace->log.output, fileno(trace->report.stream)))
		return error_set(error, "-o and --report lead to the same file; choose two");
	return 0;
}

static int open_metrics(struct trace *trace, struct error *error)
{
	FILE *const others[] = { trace->log.output.stream, trace->report.stream };

	if (prom_file_open(&trace->metrics, trace->options, error))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i] && prom_file_check_apart(&trace->metrics, fileno(others[i]), error))
			return -1;
	return 0;
}

static void begin_outputs(struct trace *trace)
{
	struct error error;

	trace->started = true;
	if (logbook_begin(&trace->log, trace->model, &error))
		fail(trace, &error);
	if (!trace->report.stream)
		return;
	/* The log goes first, so that after kill -9 it holds all that has been printed. */
	if (output_begin(&trace->report, &error) ||
	    outlet_start_on(&trace->report_outlet, &trace->report, trace->log.outlet.spool, &error))
		fail(trace, &error);
	else
		reporter_redirect(trace->reporter, spool_stream(trace->report_outlet.spool));
}

static bool accept_event(void *context, const struct event *event);

static void take_snapshot(void *context)
{
	struct trace *trace = context;
	struct error error;

	if (snapshot_end_trace(trace->options, trace->model, trace->time_ns,
			       &(struct event_sink){ accept_event, trace }, &error))
		fail(trace, &error);
}

/* When one output fails, the other still gets every event that comes while the trace stops. */
static bool accept_event(void *context, const struct event *event)
{
	struct trace *trace = context;

	if (!trace->started)
		begin_outputs(trace);
	trace->time_ns = event->time_ns;
	if (event->type == EVENT_END && snapshot_is_wanted(trace->options) &&
	    !model_snapshot(trace->model)->taken)
		take_snapshot(trace);
	trace->ended = trace->report_outlet.trace_ended = event->type == EVENT_END;

	bool logged = logbook_add(&trace->log, event);

	reporter_preview(trace->reporter, event);
	model_apply(trace->model, event);

	bool reported = reporter_review(trace->reporter, event) &&
			(event->type != EVENT_TICK || outlet_watch(&trace->report_outlet));

	return logged && reported && !trace->failed;
}

static void judge(struct trace *trace)
{
	struct judgement judgement = reporter_judge(trace->reporter, trace->time_ns, false);

	trace->fails_check = reporter_fails_strict(trace->reporter) || judgement.crossed;
	/* A command that has crashed says so by its own status. */
	trace->failed = judgement.undecided && !trace->fails_check && !trace->command_status;
}

static void close_outputs(struct trace *trace)
{
	int report_error = trace->started ? reporter_finish(trace->reporter, trace->time_ns) : 0;
	struct error error;

	trace->failed |= trace->started && reporter_gave_up(trace->reporter);
	report_error = outlet_finish(&trace->report_outlet) ?: report_error;
	if (output_close(&trace->report, report_error, &error))
		fail(trace, &error);
	if (logbook_close(&trace->log, &error))
		fail(trace, &error);
	trace->failed |= !prom_file_close(&trace->metrics);
	if (!trace->reporter)
		return;
	if (trace->spectator)
		trace->spectator->linger(trace->spectator->watcher.context);
	if (!trace->failed)
		judge(trace);
	reporter_destroy(trace->reporter);
	model_destroy(trace->model);
}

static bool is_asked_for(const struct options *options, const struct view *view)
{
	return view_list_has(&options->final_views, view) ||
	       view_list_has(&options->live_views, view);
}

uint32_t trace_sources(const struct options *options)
{
	uint32_t sources = options->sources ? options->sources : SOURCES_DEFAULT;

	for (const struct view *const *view = views; *view; view++)
		sources |= is_asked_for(options, *view) ? (*view)->sources : 0;
	sources |= options->heap || options->heap_ns ? SOURCE_HEAP : 0;
	sources |= sources & SOURCE_HEAP || options->period_ns ? SOURCE_MAPPINGS : 0;
	return sources & ~SOURCE_CALLS; /* which --probe turns on */
}

static bool needs_call_results(const struct options *options)
{
	for (const struct view *const *view = views; *view; view++)
		if (is_asked_for(options, *view) && (*view)->needs_call_results)
			return true;
	return options->format->default_views; /* as those of HTML and Chrome's format do */
}

static void warn(const char *line)
{
	message("%s", line);
}

/* Returns the launched command's status. */
static int follow_targets(struct trace *trace, const struct options *options)
{
	const struct live_options live = {
		.pids = (const pid_t *)options->pids.ids.items,
		.pid_count = options->pids.ids.count,
		.follow = options->follow,
		.tree = options->tree,
		.titles = !options->no_cmdline,
		.light = options->light,
		.debuginfod = options->debuginfod,
		.needs_call_results = needs_call_results(options),
		.before_exit = snapshot_is_wanted(options) ? take_snapshot : NULL,
		.cgroup = options->cgroup,
		.all = options->all,
		.command = options->launch,
		.user = options->user,
		.command_output_to_stderr = trace->log_takes_stdout,
		.attendant = trace->spectator ? &trace->spectator->attendant : NULL,
		.interval_ns = options->interval.given ? options->interval.ns : DEFAULT_INTERVAL,
		.duration_ns = options->duration_ns,
		.heap_ns = options->heap_ns,
		.period_ns = options->period_ns,
		.sources = trace_sources(options),
		.stacks = options->stacks,
		.buffer_bytes = options->buffer_bytes,
		.functions = &options->functions,
		.warn = warn,
		.version = VMBPF_VERSION,
	};
	const struct event_sink sink = { accept_event, trace };
	struct live_result result = { 0 };
	struct error error;

	trace->model = options_create_model(options);
	trace->reporter = reporter_create(options, trace->model, trace->report.stream, NULL);
	prom_file_watch(&trace->metrics, trace->reporter);
	if (trace->spectator)
		reporter_add_watcher(trace->reporter, trace->spectator->watcher);
	if (options->snapshot_only ? snapshot_send(options, &sink, &error)
				   : live_run(&live, trace->model, &sink, &result, &error))
		fail(trace, &error);
	else if (!trace->ended)
		accept_event(trace, &(struct event){ .type = EVENT_END,
						     .time_ns = trace->time_ns,
						     .end.reason = END_OUTPUT_FAILED });
	return result.command_status;
}

int trace_for(const struct spectator *spectator, const struct options *options)
{
	struct trace trace = { .options = options, .spectator = spectator };
	struct error error;
	int status = STATUS_FINE;

	if (open_outputs(&trace, options, &error) || open_metrics(&trace, &error))
		fail(&trace, &error);
	else
		status = trace.command_status = follow_targets(&trace, options);
	close_outputs(&trace);
	if (trace.fails_check && status == STATUS_FINE)
		return STATUS_CHECK_FAILED;
	if (!trace.failed || status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND)
		return status;
	return options->launch ? STATUS_FAILED_WITH_COMMAND : STATUS_FAILED;
}

int trace_run(const struct options *options)
{
	return trace_for(NULL, options);
}
