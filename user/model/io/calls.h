/* The latency and the errors of each I/O system call, by the kind of its descriptor. */
#pragma once

#include "base/histogram.h"
#include "base/id_map.h"
#include "model/io/usage.h"

struct io_call_statistics {
	struct histogram latency_ns; /* without the calls that began before the trace */
	uint64_t errors;
};

struct io_call_errors {
	enum io_call call;
	uint32_t error;
	uint64_t count;
};

/* A zeroed set is empty. */
struct io_calls {
	struct io_call_statistics statistics[IO_CALLS][DESCRIPTOR_KINDS];
	struct id_map errors; /* of struct io_call_errors */
};

void io_calls_clear(struct io_calls *calls);
void io_calls_count(struct io_calls *calls, const struct io_call_event *call,
		    enum descriptor_kind kind);

/* The kind that a call counts under when it has no descriptor, such as sync or a failed open. */
enum descriptor_kind io_call_usual_kind(enum io_call call);
