/*
 * A live_run() that sends the sample events, and takes a command's name for its exit status. A test
 * that includes this gets it in place of the real one, and so needs no kernel.
 */
#pragma once

#include <stdlib.h>

#include "engine/live/live.h"
#include "log/sample_events.h"

#define ABSENT_PID 404

/* NOLINTNEXTLINE(misc-definitions-in-headers): in the support library, it would serve every test */
int live_run(const struct live_options *options, const struct model *mirror,
	     const struct event_sink *sink, struct live_result *result, struct error *error)
{
	(void)mirror;
	result->command_status = options->command ? (int)strtol(options->command[0], NULL, 10) : 0;
	if (result->command_status == 127 || (options->pid_count && options->pids[0] == ABSENT_PID))
		return error_set(error, "no such target");
	for (size_t i = 0; i < sample_event_count; i++) {
		struct event event = sample_events[i];

		if (event.type == EVENT_START)
			event.start.residency_unknown = false;
		if (event.type != EVENT_RESIDENT_SIZE && !event_send(sink, &event))
			break;
	}
	return 0;
}
