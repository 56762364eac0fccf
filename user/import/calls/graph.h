/* Reads the text of ftrace's function_graph tracer, as tracefs or trace-cmd prints it. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "event/event.h"

/* Whether the first 256 KiB hold such a trace. */
bool graph_recognise(struct input *input);

/*
 * A line that cannot be read is left out, with a remark. It fails at nesting past CALL_MAX_DEPTH.
 */
int graph_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
	       struct error *error);
