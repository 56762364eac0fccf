/*
 * Events about function calls, from probes or from an imported trace. While a call is open, its
 * thread's faults, mapping calls and I/O calls count as its children.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FUNCTION_MAX_ID ((1U << 20) - 1)
/* Calls that nest deeper on one stack are counted, and their time stays with their callers. */
#define CALL_MAX_DEPTH 4096
/* An event's cpu, where an imported trace has no such column. */
#define CPU_UNKNOWN UINT32_MAX
#define CAPACITY_FULL 1024

/*
 * Gives a meaning to an id, before the first event that uses it. Ids count up from 1. Those with
 * the same name and module are one function, as in two processes that run the same program.
 */
struct function_event {
	uint32_t id;
	bool kernel;
	const char *name;   /* demangled */
	const char *module; /* the file's last component, or a kernel module; "" for none */
	bool interrupt;     /* the source says that interrupts enter here */
};
#define FUNCTION_CODING \
	FIELD(step, id) FIELD(flag, kernel) FIELD(text, name) FIELD(text, module) \
	FIELD(flag, interrupt)

/* Where a call lies among those that are open. */
struct call_place {
	/*
	 * Which of the process's stacks, where that is not simply the thread's: a goroutine, or a
	 * task of an imported trace. Otherwise 0.
	 */
	uint64_t context;
	/*
	 * The stack pointer at the function's first instruction, or any number that falls as calls
	 * nest; an exit has that of its entry. Open calls below it were unwound without an exit.
	 * With 0, as for a probed kernel function, an exit finds its entry by the function alone.
	 */
	uint64_t stack_pointer;
	bool after_loss; /* entries or exits of this stack were lost, so its open calls are void */
};

/*
 * An open call with the same stack pointer was unwound too, unless this is its tail call: another
 * function with the same return address. The exit of a tail call also ends its caller.
 */
struct function_entry_event {
	uint32_t function;
	struct call_place place;
	uint64_t return_address; /* 0 if unknown */
};
#define FUNCTION_ENTRY_CODING \
	FIELD(value, function) FIELD(step, place.context) FIELD(step, place.stack_pointer) \
	FIELD(flag, place.after_loss) FIELD(step, return_address)

enum call_timing {
	TIMING_BY_EVENTS, /* the call lasted from the entry's time to the exit's */
	TIMING_GIVEN,     /* it lasted duration_ns, whatever those times are */
	TIMING_UNKNOWN,
};

struct function_exit_event {
	uint32_t function; /* 0 if the source does not say */
	struct call_place place;
	enum call_timing timing;
	uint64_t duration_ns; /* by events, it serves if the entry was taken for unwound; or 0 */
};
#define FUNCTION_EXIT_CODING \
	FIELD(value, function) FIELD(step, place.context) FIELD(step, place.stack_pointer) \
	FIELD(flag, place.after_loss) CHOICE(timing, TIMING_UNKNOWN) FIELD(value, duration_ns)

/* Adds a value to a key of the innermost open call. */
struct tag_event {
	uint64_t context; /* as in struct call_place */
	const char *key, *value;
};
#define TAG_CODING FIELD(step, context) FIELD(text, key) FIELD(text, value)

/* From now on the event's CPU does this much work in a given time. Until then, CAPACITY_FULL. */
struct capacity_event {
	uint32_t capacity; /* from 1 to CAPACITY_FULL */
};
#define CAPACITY_CODING FIELD(value, capacity)

/* Calls on the event's CPU that a profiler has already summed. Their children are included. */
struct function_profile_event {
	uint32_t function;
	uint64_t count;
	uint64_t total_ns; /* 0 if the profiler only counted */
	bool has_variance;
	uint64_t variance_ns2; /* of the sample, in square nanoseconds */
};
#define FUNCTION_PROFILE_CODING \
	FIELD(value, function) FIELD(value, count) FIELD(value, total_ns) \
	FIELD(flag, has_variance) FIELD(value, variance_ns2)

#define CALLS_EVENTS(EVENT, BARE) \
	EVENT(29, FUNCTION, function_event, function) \
	EVENT(30, FUNCTION_ENTRY, function_entry_event, function_entry) \
	EVENT(31, FUNCTION_EXIT, function_exit_event, function_exit) \
	EVENT(32, TAG, tag_event, tag) \
	EVENT(33, CAPACITY, capacity_event, capacity) \
	EVENT(34, FUNCTION_PROFILE, function_profile_event, function_profile)
