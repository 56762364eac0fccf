#include "model/io/calls.h"

#include <stdlib.h>

#include "base/alloc.h"

void io_calls_clear(struct io_calls *calls)
{
	for (int call = 0; call < IO_CALLS; call++) {
		for (int kind = 0; kind < DESCRIPTOR_KINDS; kind++) {
			histogram_clear(&calls->statistics[call][kind].latency_ns);
			calls->statistics[call][kind].errors = 0;
		}
	}
	id_map_clear(&calls->errors, free);
}

static void count_error(struct io_calls *calls, const struct io_call_event *call)
{
	uint64_t key = (uint64_t)call->call << 32 | call->error;
	struct io_call_errors *errors = id_map_get(&calls->errors, key);

	if (!errors) {
		errors = NEW(struct io_call_errors);
		*errors = (struct io_call_errors){ .call = call->call, .error = call->error };
		id_map_put(&calls->errors, key, errors);
	}
	errors->count++;
}

void io_calls_count(struct io_calls *calls, const struct io_call_event *call,
		    enum descriptor_kind kind)
{
	struct io_call_statistics *statistics = &calls->statistics[call->call][kind];

	if (call->latency_ns)
		histogram_add(&statistics->latency_ns, call->latency_ns);
	statistics->errors += io_call_failed(call);
	if (call->error)
		count_error(calls, call);
}

enum descriptor_kind io_call_usual_kind(enum io_call call)
{
	switch (call) {
	case IO_CALL_OPEN:
	case IO_CALL_OPENAT:
	case IO_CALL_OPENAT2:
	case IO_CALL_CREAT:
	case IO_CALL_SYNC:
	case IO_CALL_MSYNC:
		return DESCRIPTOR_DISK;
	case IO_CALL_SOCKET:
	case IO_CALL_SOCKETPAIR:
	case IO_CALL_ACCEPT:
	case IO_CALL_ACCEPT4:
		return DESCRIPTOR_NET;
	default:
		return DESCRIPTOR_OTHER;
	}
}
