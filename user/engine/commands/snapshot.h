/* The snapshot command, and --snapshot on a trace. Both print and record as a trace does. */
#pragma once

#include "engine/common/options.h"

/* Sends all the events of the snapshot command. If no target exists, it sends none. */
int snapshot_send(const struct options *options, const struct event_sink *sink,
		  struct error *error);

/* If the options ask for it, sends a snapshot of the processes that @model is still tracing. */
int snapshot_end_trace(const struct options *options, const struct model *model, uint64_t time_ns,
		       const struct event_sink *sink, struct error *error);
/* Whether a trace is to end with one. */
bool snapshot_is_wanted(const struct options *options);
