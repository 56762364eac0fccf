/*
 * The event vocabulary. Everything that the model learns arrives as one of these, whether from the
 * kernel, a log or a foreign file, so a replay cannot differ from the live run.
 *
 * An event is declared in its subject's header alone, by three things:
 *
 * - Its struct.
 * - NAME_CODING, which lists its fields as the log holds them. FIELD names one of the codings of
 *   log/coder.h, CHOICE is a constant with its highest value, and CUSTOM is a function of
 *   log/fields.h. Add fields only at the end, and never as timings.
 * - A row in the subject's list, with the next free number. Logs hold these numbers.
 *
 * The compiler then points to each switch that has yet to say what it does with the event.
 */
#pragma once

#include "event/calls.h"
#include "event/io.h"
#include "event/memory.h"
#include "event/pressure.h"
#include "event/snapshot.h"
#include "event/task.h"
#include "event/trace.h"
#include "event/usage.h"

#define ALL_EVENTS(EVENT, BARE) \
	TRACE_EVENTS(EVENT, BARE) TASK_EVENTS(EVENT, BARE) MEMORY_EVENTS(EVENT, BARE) \
	IO_EVENTS(EVENT, BARE) CALLS_EVENTS(EVENT, BARE) SNAPSHOT_EVENTS(EVENT, BARE) \
	USAGE_EVENTS(EVENT, BARE) PRESSURE_EVENTS(EVENT, BARE)

#define EVENT_CONSTANT(number, name, ...) EVENT_##name = (number),
#define EVENT_TALLY(...) +1 /* NOLINT(bugprone-macro-parentheses) */
#define EVENT_MEMBER(number, name, type, member) struct type member;
#define EVENT_CASE(number, name, ...) case EVENT_##name:
#define EVENT_NOTHING(...)
/* The labels of all of a subject's events, for a switch that treats them alike. */
#define CASES_OF(subject) subject##_EVENTS(EVENT_CASE, EVENT_CASE)

enum event_type {
	ALL_EVENTS(EVENT_CONSTANT, EVENT_CONSTANT)
};

#define EVENT_TYPES (0 ALL_EVENTS(EVENT_TALLY, EVENT_TALLY))

/* Pointers in an event are never NULL, and are valid only until its receiver returns. */
struct event {
	enum event_type type;
	uint32_t cpu;      /* for calls, faults and block requests (where they were submitted) */
	uint64_t time_ns;  /* since the start; it never goes back */
	uint32_t pid, tid; /* in the tracer's namespace; 0 where they do not apply */
	uint32_t stack;    /* for mapping calls and faults; 0 for none */
	/* How many events of its kind the stack stands for, if there is one. */
	uint32_t stack_weight;
	union {
		ALL_EVENTS(EVENT_MEMBER, EVENT_NOTHING)
	};
};

/* The longest text in an event, without its terminator. */
#define EVENT_TEXT_MAX 8191

/* Where a producer sends its events. */
struct event_sink {
	/* Returns false when it wants no more; the receiver keeps the reason to itself. */
	bool (*accept)(void *context, const struct event *event);
	void *context;
};

static inline bool event_send(const struct event_sink *sink, const struct event *event)
{
	return sink->accept(sink->context, event);
}
