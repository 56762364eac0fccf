/* What is known about the trace itself: where it was taken, how far it has come, what it missed. */
#pragma once

#include "event/event.h"

#define SOURCE_COUNT 8
#define NOTICES_MAX 8
#define LOSS_CAUSES 2 /* those of a live trace */

/* What makes the figures of a period doubtful. */
struct damage {
	uint64_t lost[LOSS_KINDS][LOSS_CAUSES];
	uint64_t unreadable; /* events of any kind, in damaged parts of a log */
	uint64_t resyncs;
};

struct trace_info {
	struct start_event start; /* its texts are the model's own copies */
	uint64_t counting_since_ns, interval_since_ns, now_ns;
	uint64_t events;   /* applied since counting started */
	bool ready;        /* the state at attach is complete */
	bool sizes_stated; /* some VMAs have resident sizes, though no pages are listed */
	bool ended;
	enum end_reason end_reason;
	struct damage damage;          /* since counting started */
	struct damage interval_damage; /* in this interval */
	uint64_t first_loss_ns, last_loss_ns;
	bool doubtful; /* since the last tick: what a check finds may be the work of lost events */
	uint32_t known_counters; /* a bit for each enum counter that has had an event */
	char *unavailable[SOURCE_COUNT];
	struct cost_event cost;     /* since counting started; all 0 if it is unknown */
	char *notices[NOTICES_MAX]; /* the first different ones */
};

void trace_info_init(struct trace_info *trace);
void trace_info_deinit(struct trace_info *trace);

/* Takes the events that are about the trace, and ignores the rest. */
void trace_info_apply(struct trace_info *trace, const struct event *event);
void trace_info_reset_activity(struct trace_info *trace, uint64_t time_ns);
void trace_info_begin_interval(struct trace_info *trace);

/* NULL if @source was captured; otherwise the reason, such as "not in --events". */
const char *trace_unavailable(const struct trace_info *trace, enum source source);

uint64_t damage_lost_of_kind(const struct damage *damage, enum loss_kind kind);
uint64_t damage_lost_by(const struct damage *damage, enum loss_cause cause);
uint64_t damage_lost(const struct damage *damage);
