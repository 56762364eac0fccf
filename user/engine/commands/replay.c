#include "engine/commands/replay.h"

#include <string.h>

#include "base/units.h"
#include "engine/replay/readers.h"
#include "engine/replay/window.h"
#include "engine/report/prom_file.h"
#include "engine/report/reporter.h"
#include "import/calls/kallsyms.h"
#include "model/parts.h"
#include "output/message.h"
#include "output/output.h"

struct replay {
	const struct options *options;
	struct input input;
	const struct reader *reader;
	struct output report;
	struct prom_file metrics;
	struct progress progress;
	uint64_t progress_bytes; /* as last given to the bar */
	struct window window;
	struct remarks remarks,
		first_remarks; /* of the pass under way, and of one that found peaks */
	struct kallsyms kallsyms;

	struct model *model; /* this and the reporter are those of the pass under way */
	struct reporter *reporter;
	bool printing, gave_up, fails_check;
	bool peak_in_doubt; /* it may lie in a part of the log that is missing */
	int status;         /* unless it is STATUS_FINE, the error says why */
	struct error error;
};

static int check_interval(const struct optional_time *interval, const struct start_event *start,
			  struct error *error)
{
	if (!interval->given || !start->tick_ns || interval->ns % start->tick_ns == 0)
		return 0;
	return error_set(error, "-i must be a multiple of %s for this recording",
			 units_duration(start->tick_ns).text);
}

static bool begin_pass(struct replay *replay, const struct start_event *start)
{
	if (check_interval(&replay->options->interval, start, &replay->error) ||
	    window_place_times(&replay->window, start, &replay->error))
		replay->status = STATUS_USAGE;
	else if (replay->printing && output_begin(&replay->report, &replay->error))
		replay->status = STATUS_FAILED;
	return replay->status == STATUS_FINE;
}

/* A pipe has no known end to measure the way to. */
static void show_progress(struct replay *replay)
{
	const struct input *input = &replay->input;

	if (!input->size || input->consumed == replay->progress_bytes)
		return;
	replay->progress_bytes = input->consumed;
	progress_update(&replay->progress, replay->printing ? "Replaying" : "Finding the peak",
			input->consumed, input->size);
}

static bool accept_event(void *context, const struct event *event)
{
	struct replay *replay = context;
	struct event resolved;

	show_progress(replay);
	event = kallsyms_resolve(&replay->kallsyms, event, &resolved);
	if (event->type == EVENT_START && !begin_pass(replay, &event->start))
		return false;
	if (window_opens(&replay->window, event))
		reporter_start_counting(replay->reporter, replay->window.from.time_ns);
	if (!window_admits(&replay->window, event))
		return false;
	reporter_preview(replay->reporter, event);
	model_apply(replay->model, event);
	return reporter_review(replay->reporter, event);
}

static void end_pass(struct replay *replay)
{
	reporter_destroy(replay->reporter);
	model_destroy(replay->model);
}

static void make_pass(struct replay *replay, bool printing)
{
	const struct event_sink sink = { accept_event, replay };

	replay->printing = printing;
	replay->remarks = (struct remarks){ 0 };
	replay->model = options_create_model(replay->options);
	replay->reporter = reporter_create(replay->options, replay->model,
					   printing ? replay->report.stream : NULL,
					   replay->reader->default_views);
	reporter_mind_progress(replay->reporter, &replay->progress);
	if (printing)
		prom_file_watch(&replay->metrics, replay->reporter);
	if (!replay->window.open)
		reporter_hold(replay->reporter);
	if (replay->reader->read(&replay->input, &sink, &replay->remarks, &replay->error))
		replay->status = STATUS_FAILED;
	if (replay->kallsyms.wanted)
		remarks_add(&replay->remarks,
			    "some functions are bare addresses; name them with --kallsyms FILE");
	progress_erase(&replay->progress);
	if (replay->input.read_error) {
		replay->remarks.damaged = true;
		remarks_add(&replay->remarks, "cannot read all of %s: %s", replay->input.name,
			    strerror(replay->input.read_error));
	}
}

static void find_peaks(struct replay *replay)
{
	make_pass(replay, false);

	const struct trace_info *trace = model_trace(replay->model);

	replay->peak_in_doubt = replay->remarks.damaged || damage_lost(&trace->damage) ||
				(trace->start.tick_ns && !trace->ended);
	replay->first_remarks = replay->remarks;
	window_place_peaks(&replay->window, replay->model);
	end_pass(replay);
	if (!replay->input.read_error) {
		input_rewind(&replay->input);
		return;
	}
	replay->status = STATUS_FAILED;
	error_set(&replay->error, "cannot read all of %s, or keep a copy of it in TMPDIR: %s",
		  replay->input.name, strerror(replay->input.read_error));
}

/* An edge past the end is no error, but the user should know what the report then covers. */
static void settle_window(struct replay *replay)
{
	const struct window *window = &replay->window;
	struct unit_text end = units_duration(window->time_ns);

	if (!window->open) {
		reporter_start_counting(replay->reporter, window->time_ns);
		if (window->from.moment.kind != MOMENT_PEAK)
			remarks_add(&replay->remarks,
				    "the %s at %s, before --from; no activity is counted",
				    window->closed ? "peak is" : "recording ends", end.text);
	} else if (window->closed && window->to.moment.kind != MOMENT_PEAK &&
		   window->to.time_ns < window->start_ns) {
		remarks_add(&replay->remarks,
			    "this log starts %s into its trace; showing it as it was then",
			    units_duration(window->start_ns).text);
	} else if (!window->closed && window->to.time_ns > window->time_ns) {
		remarks_add(&replay->remarks, "the recording ends at %s; showing it as it was then",
			    end.text);
	}
}

/* What a recording that was cut off lacks at its end is lost too. */
static void judge(struct replay *replay)
{
	const struct trace_info *trace = model_trace(replay->model);
	bool lacks_part = replay->peak_in_doubt ||
			  (trace->start.tick_ns && !trace->ended && !replay->window.closed);
	struct judgement judgement =
		reporter_judge(replay->reporter, replay->window.time_ns, lacks_part);

	replay->fails_check = reporter_fails_strict(replay->reporter) ||
			      (replay->options->strict && lacks_part) || judgement.crossed;
	replay->gave_up |= judgement.undecided && !replay->fails_check;
}

/* The second pass stops at the peak, and so never meets what is wrong with the rest. */
static void doubt_peak(struct replay *replay)
{
	static const char doubt[] =
		"the log is incomplete, so the true peak may be in a part that is missing";

	replay->remarks = replay->first_remarks;
	remarks_add(&replay->remarks, doubt);
	model_apply(replay->model, &(struct event){ .type = EVENT_UNAVAILABLE,
						    .unavailable = { SOURCE_MAPPINGS, doubt } });
}

/* Returns the errno of a failed write, or 0. */
static int print_report(struct replay *replay)
{
	int write_error = 0;

	make_pass(replay, true);
	if (replay->status == STATUS_FINE) {
		if (replay->peak_in_doubt)
			doubt_peak(replay);
		settle_window(replay);
		write_error = reporter_finish(replay->reporter, replay->window.time_ns);
		replay->gave_up = reporter_gave_up(replay->reporter);
		if (!write_error) {
			message_remarks(&replay->remarks);
			judge(replay);
		}
	}
	end_pass(replay);
	return write_error;
}

static int prepare(struct replay *replay, struct error *error)
{
	const char *path = replay->options->report_path;

	replay->reader = readers_choose(&replay->input, error);
	if (!replay->reader ||
	    kallsyms_load(&replay->kallsyms, replay->options->kallsyms_path, error) ||
	    output_open(&replay->report, path ? path : "-", OUTPUT_REPORT, error))
		return -1;
	if (S_ISREG(replay->report.status.st_mode) &&
	    output_collides(&replay->report, replay->input.descriptor))
		return error_set(error, "the report would overwrite %s; choose another name",
				 replay->input.name);
	if (prom_file_open(&replay->metrics, replay->options, error))
		return -1;
	/* A pipe may carry a live trace, while the intervals of a file pass in an instant. */
	replay->metrics.only_at_end = replay->input.size;
	return prom_file_check_apart(&replay->metrics, replay->input.descriptor, error)
		       ?: prom_file_check_apart(&replay->metrics, fileno(replay->report.stream),
						error);
}

int replay_run(const struct options *options)
{
	struct replay replay = { .options = options };
	int write_error = 0;

	window_init(&replay.window, options);
	if (input_open(&replay.input, options->files.items[0], window_has_peak(&replay.window),
		       &replay.error)) {
		message("%s", replay.error.message);
		return STATUS_FAILED;
	}
	progress_begin(&replay.progress);
	if (prepare(&replay, &replay.error))
		replay.status = STATUS_FAILED;
	if (replay.status == STATUS_FINE && window_has_peak(&replay.window))
		find_peaks(&replay);
	if (replay.status == STATUS_FINE)
		write_error = print_report(&replay);
	if (output_close(&replay.report, write_error, &replay.error))
		replay.status = STATUS_FAILED;
	replay.gave_up |= !prom_file_close(&replay.metrics);
	input_close(&replay.input);
	kallsyms_clear(&replay.kallsyms);
	if (replay.status == STATUS_FINE && (replay.remarks.damaged || replay.gave_up))
		return STATUS_FAILED;
	if (replay.status == STATUS_FINE)
		return replay.fails_check ? STATUS_CHECK_FAILED : STATUS_FINE;
	message("%s", replay.error.message);
	return replay.status;
}
