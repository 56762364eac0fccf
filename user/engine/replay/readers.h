/* The kinds of file that replay reads, told apart by their content. */
#pragma once

#include "base/input.h"
#include "base/remarks.h"
#include "event/event.h"

struct reader {
	const char *description;
	/* Only peeks. */
	bool (*recognise)(struct input *input);
	/* Sends a start event first. If it fails, the events that it has sent are void. */
	int (*read)(struct input *input, const struct event_sink *sink, struct remarks *remarks,
		    struct error *error);
	const char *default_views; /* separated by spaces; NULL for those of a trace */
};

const struct reader *readers_choose(struct input *input, struct error *error);
