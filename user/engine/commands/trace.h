/* The trace command: sends a live run's events to the log, the model and the reporter. */
#pragma once

#include "engine/live/live.h"
#include "engine/report/reporter.h"

/* Shows the trace in its own way, in place of a report. */
struct spectator {
	struct watcher watcher;
	struct live_attendant attendant;
	/* Gets the watcher's context when all files are complete, and the model still exists. */
	void (*linger)(void *context);
};

/* Returns the exit status. Without @spectator, it prints the usual report. */
int trace_for(const struct spectator *spectator, const struct options *options);
int trace_run(const struct options *options);
/* What a trace would capture: enum source. */
uint32_t trace_sources(const struct options *options);
