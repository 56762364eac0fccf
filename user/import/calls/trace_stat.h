/* Reads ftrace's function profile: a file trace_stat/functionN, or several one after another. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "event/event.h"

/* Whether its heading is in the first 16 KiB. */
bool trace_stat_recognise(struct input *input);

/* A line that cannot be read is left out, with a remark. */
int trace_stat_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
		    struct error *error);
