/*
 * Reads a function profile as LISA and devlib save it: {cpu: {function: {hits, time, avg, s_2}}}.
 */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "event/event.h"

/* Whether it is an object whose first key is a number and holds an object. */
bool profile_json_recognise(struct input *input);

/* An entry that cannot be read is left out, with a remark. */
int profile_json_read(struct input *input, const struct event_sink *sink, struct remarks *remarks,
		      struct error *error);
