/* One line of the events view, and the filter that it must pass. */
#pragma once

#include "view/common/scene.h"
#include "view/common/tables.h"

struct event_stream {
	struct scene scene;
	struct table *table;
	const struct event *event;
	const struct process *process; /* NULL if it is not known, or not yet */
};

/* What is 0 or NULL does not apply. */
struct event_line {
	enum activity_kind kind;
	const char *event, *detail, *name;
	bool has_address;
	uint64_t address, bytes, latency_ns;
	uint32_t error;
	const char *disk; /* of a block request */
	uint64_t queue_ns;
};

void event_line_add(const struct event_stream *stream, struct event_line line);
