/* A live trace: attaches to the targets, keeps the mirror true to the kernel, and sends events. */
#pragma once

#include "base/error.h"
#include "engine/live/live_options.h"
#include "model/model.h"

struct live_result {
	/*
	 * The launched command's exit status as a shell gives it, or 0 if it still runs. After an
	 * error it is 127 if the command was not found, 126 if it could not be run, and otherwise
	 * 0.
	 */
	int command_status;
};

/*
 * Traces until the last target exits, the time is up, SIGINT or SIGTERM comes, or @sink wants no
 * more. @sink must apply each event to @mirror before it returns. If the trace cannot start, no
 * event is sent and no command is run.
 */
int live_run(const struct live_options *options, const struct model *mirror,
	     const struct event_sink *sink, struct live_result *result, struct error *error);
