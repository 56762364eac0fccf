/* What a live trace is asked for. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/macros.h"
#include "capture/load/probe_request.h"
#include "event/trace.h"

#define LIVE_DEFAULT_BUFFER (16 * MIB)
#define LIVE_MIN_BUFFER (4 * KIB)
#define LIVE_MAX_BUFFER GIB

/* Has the terminal during a trace, so a launched command is kept off that. */
struct live_attendant {
	/* Called many times a second, between events. Returning false is like a signal to stop. */
	bool (*attend)(void *context);
	void *context;
};

struct live_options {
	const pid_t *pids;
	size_t pid_count;
	bool follow, tree, titles, light, debuginfod;
	bool needs_call_results; /* the errors and latencies of mapping calls */
	const char *cgroup;      /* to trace whole, or NULL */
	bool all;
	char *const *command;          /* ends with NULL; or NULL to attach to the pids */
	const char *user;              /* USER or USER:GROUP, to run the command as; or NULL */
	bool command_output_to_stderr; /* because standard output carries the log */
	uint64_t interval_ns, duration_ns, heap_ns, period_ns; /* 0 for none */
	uint32_t sources;
	enum stack_mode stacks;
	uint64_t buffer_bytes; /* rounded up to a power of two */
	const struct probe_request *functions;
	void (*warn)(const char *line);         /* of what does not stop the trace */
	const struct live_attendant *attendant; /* or NULL */
	/* Or NULL. Called with the sink's context while the command is held at its exit. */
	void (*before_exit)(void *context);
	const char *version;
};
