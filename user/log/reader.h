/*
 * Reads a log, which may be cut off, damaged or hostile, and sends only events that keep the rules.
 */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "event/event.h"

bool log_recognise(struct input *input);

/* Reads until the log ends or @sink wants no more. If it fails, it has sent no event. */
int log_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
	     struct error *error);
