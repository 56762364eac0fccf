/* Writes events as a log. It only appends, so a pipe will do. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "event/event.h"

struct log_writer;

/* Writes nothing before the first event. */
struct log_writer *log_writer_create(FILE *out);
void log_writer_destroy(struct log_writer *writer);

/*
 * All events up to the latest tick are in the file when this returns. Returns 0, or the errno of
 * the first write that failed.
 */
int log_writer_add(struct log_writer *writer, const struct event *event);
/* Writes the events that are waiting, and returns the same. */
int log_writer_flush(struct log_writer *writer);

struct log_position {
	uint64_t bytes, events;
};

/* What has been written, which leaves out the events that are waiting. */
struct log_position log_writer_position(const struct log_writer *writer);
/* What those take before they are packed. */
size_t log_writer_waiting_bytes(const struct log_writer *writer);

/* Fails if events were left out because they broke the rules, which is a bug in their source. */
int log_writer_check_complete(const struct log_writer *writer, struct error *error);
