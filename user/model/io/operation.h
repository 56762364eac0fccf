/* One system call or block request, with the names that it had when it completed. */
#pragma once

#include "event/filter.h"
#include "model/io/tasks.h"

struct io_operation {
	struct event event; /* an EVENT_IO_CALL or EVENT_BLOCK; use file below, not the event's */
	const char *comm;   /* of the process; this and the other names are NULL if unknown */
	const char *file;
	const char *output_file; /* the one that a transfer wrote */
	uint64_t number;         /* orders those that are kept as slowest */
};

/* Its names are valid until the next event. @process may be NULL. */
struct io_operation io_operation_of(const struct event *event, const struct io_process *process);

/* For a block request, from issue to completion. */
uint64_t io_operation_latency_ns(const struct io_operation *operation);
uint64_t io_operation_bytes(const struct io_operation *operation);

/* A transfer is admitted whole if either of its files is. */
bool io_operation_admitted(const struct io_operation *operation, const struct filter *filter);
