/* Reads /proc/PID/maps, smaps or another tool's list, as it was saved or pasted, as the state of
 * one process. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "event/event.h"

/* The text does not say which process it describes. */
#define MAPS_PID 0

/* Whether there is a mapping in the first 256 KiB. */
bool maps_recognise(struct input *input);

/* A line that cannot be read is left out, with a remark. If it fails, it has sent no event. */
int maps_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
	      struct error *error);
