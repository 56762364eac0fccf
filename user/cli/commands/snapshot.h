/* The snapshot command, and --snapshot on a trace. Both print and record as a trace does. */
#pragma once

#include "cli/options/option_values.h"

/* Sends all the events of the snapshot command. If no target exists, it sends none. */
int snapshot_send(const struct options *options, const struct event_sink *sink,
		  struct error *error);

/* If the options ask for it, sends a snapshot of the processes that @model is still tracing. */
int snapshot_end_trace(const struct options *options, const struct model *model, uint64_t time_ns,
		       const struct event_sink *sink, struct error *error);

struct drill_down snapshot_drill_down(const struct options *options);
/* The views that a snapshot brings when --view is not given, separated by spaces. */
const char *snapshot_default_views(const struct options *options);

option_reader read_detail; /* enum detail */
name_list detail_names;
