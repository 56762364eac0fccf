/* Reads the JSON of Fuchsia's memgraph as the tree of a snapshot. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "event/event.h"

/* Whether an array of objects starts in the first 16 KiB. */
bool memgraph_recognise(struct input *input);

/* If it fails, it has sent no event. */
int memgraph_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
		  struct error *error);
