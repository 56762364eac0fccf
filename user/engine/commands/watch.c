#include "engine/commands/watch.h"

#include <string.h>

#include "base/progress.h"
#include "engine/commands/trace.h"
#include "engine/replay/readers.h"
#include "model/parts.h"
#include "output/message.h"
#include "top/player.h"

static void look(void *top, const struct view_context *moment)
{
	top_follow(top, moment);
}

static bool attend(void *top)
{
	return top_attend(top);
}

/* Nothing else would tell the user that a command which they started is out of sight. */
static void linger(void *context)
{
	struct top *top = context;
	const struct model *model = top->latest.model;

	top_linger(top);
	top_close(top);
	if (!model || !top->launched)
		return;

	const struct process *command = model_processes(model)->targets;

	if (command && !command->exited)
		message("%s is still running, as process %u", command->comm, command->pid);
}

static int watch_live(const struct options *options, struct top *top)
{
	const struct spectator spectator = { { look, top }, { attend, top }, linger };

	top->launched = options->launch;
	return trace_for(&spectator, options);
}

struct recording {
	struct input input;
	const struct reader *reader;
	struct remarks remarks;
	bool was_read, is_unfit;
	/* Of the first reading, which comes before the screen does. */
	struct progress progress;
	const struct event_sink *sink;
};

/* A snapshot or a call profile would leave every screen empty. */
static bool has_screens(const struct start_event *start)
{
	return start->tick_ns || start->sources & SOURCE_MAPPINGS;
}

static bool accept_first_time(void *context, const struct event *event)
{
	struct recording *recording = context;

	recording->is_unfit |= event->type == EVENT_START && !has_screens(&event->start);
	if (recording->is_unfit)
		return false;
	if (recording->input.size)
		progress_update(&recording->progress, "Reading", recording->input.consumed,
				recording->input.size);
	return event_send(recording->sink, event);
}

static int read_recording(void *context, const struct event_sink *sink, struct error *error)
{
	struct recording *recording = context;
	int status;

	if (recording->was_read) {
		input_rewind(&recording->input);
		status = recording->reader->read(&recording->input, sink, &(struct remarks){ 0 },
						 error);
	} else {
		recording->sink = sink;
		progress_begin(&recording->progress);
		status = recording->reader->read(
			&recording->input, &(struct event_sink){ accept_first_time, recording },
			&recording->remarks, error);
		progress_erase(&recording->progress);
	}
	recording->was_read = true;
	if (recording->is_unfit)
		return error_set(error, "%s is no trace; read it with vmbpf replay",
				 recording->input.name);
	if (recording->input.read_error)
		return error_set(error, "cannot read all of %s: %s", recording->input.name,
				 strerror(recording->input.read_error));
	return status;
}

static int play(const struct options *options, struct recording *recording, struct top *top,
		struct error *error)
{
	const struct moment *at = &options->at;
	const struct player_options playing = {
		.read = read_recording,
		.context = recording,
		.model = { .filter = options->filter },
		.interval_ns = options->interval.ns,
		.opening = { .at_time = at->kind == MOMENT_ELAPSED || at->kind == MOMENT_MONOTONIC,
			     .monotonic = at->kind == MOMENT_MONOTONIC,
			     .ns = at->ns,
			     .at_peak = at->kind == MOMENT_PEAK,
			     .peak = at->peak },
	};

	recording->reader = readers_choose(&recording->input, error);
	return recording->reader ? player_run(&playing, top, error) : -1;
}

static int watch_file(const struct options *options, struct top *top)
{
	struct recording recording = { 0 };
	struct error error;
	int status = input_open(&recording.input, options->files.items[0], true, &error);

	if (status == 0) {
		status = play(options, &recording, top, &error);
		input_close(&recording.input);
	}
	top_close(top);
	message_remarks(&recording.remarks);
	if (status)
		message("%s", error.message);
	return status || recording.remarks.damaged ? STATUS_FAILED : STATUS_FINE;
}

int watch_run(const struct options *options)
{
	struct top top = { 0 };
	struct error error;

	if (terminal_prepare(&top.terminal, &error)) {
		message("%s", error.message);
		return options->launch ? STATUS_FAILED_WITH_COMMAND : STATUS_FAILED;
	}

	int status = options->files.count ? watch_file(options, &top) : watch_live(options, &top);

	top_close(&top);
	return status;
}
