/* What the readers of kernel function traces and profiles share: their frame of events, and ids. */
#pragma once

#include "base/error.h"
#include "base/id_map.h"
#include "event/event.h"
#include "text/scan.h"

/* The kernel's own limit is half of this. */
#define FUNCTION_NAME_MAX 1024
#define IMPORTED_CPU_MAX 65535

struct function_name {
	struct span name, module;
};

struct sent_function {
	uint32_t id;
	bool interrupt;
	struct function_name spelling; /* within the text */
	char text[];                   /* the name and the module, each terminated */
};

struct call_sender {
	const struct event_sink *sink;
	bool stopped; /* the sink wants no more */
	uint64_t time_ns;
	uint32_t last_id;
	struct id_map functions;
};

/* @monotonic_ns is the source's clock at time 0, or 0. */
void call_sender_begin(struct call_sender *sender, const struct event_sink *sink,
		       uint64_t monotonic_ns);
/* Sends the end, and frees what the sender holds. */
void call_sender_end(struct call_sender *sender);

/* Fills in the time. */
static inline void call_sender_send(struct call_sender *sender, struct event *event)
{
	event->time_ns = sender->time_ns;
	sender->stopped = sender->stopped || !event_send(sender->sink, event);
}

/* Announces the function if it is new. Fails when the ids have run out. */
const struct sent_function *call_sender_function(struct call_sender *sender,
						 const struct function_name *name, bool interrupt,
						 struct error *error);

/* Reads "name" or "name [module]", which ends at a blank, a parenthesis or a comment's end. */
const char *scan_function_name(const char *text, struct function_name *name);
