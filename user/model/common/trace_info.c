#include "model/common/trace_info.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define DEFAULT_PAGE_SIZE 4096

static void set_start(struct trace_info *trace, const struct start_event *start)
{
	free((void *)trace->start.version);
	free((void *)trace->start.kernel);
	free((void *)trace->start.architecture);
	trace->start = *start;
	trace->start.version = xstrdup(start->version);
	trace->start.kernel = xstrdup(start->kernel);
	trace->start.architecture = xstrdup(start->architecture);
}

void trace_info_init(struct trace_info *trace)
{
	const struct start_event none = {
		.version = "", .kernel = "", .architecture = "", .page_size = DEFAULT_PAGE_SIZE
	};

	*trace = (struct trace_info){ 0 };
	set_start(trace, &none);
}

void trace_info_deinit(struct trace_info *trace)
{
	free((void *)trace->start.version);
	free((void *)trace->start.kernel);
	free((void *)trace->start.architecture);
	for (unsigned bit = 0; bit < SOURCE_COUNT; bit++)
		free(trace->unavailable[bit]);
	for (size_t i = 0; i < NOTICES_MAX; i++)
		free(trace->notices[i]);
}

static void count_loss(struct damage *damage, const struct loss_event *loss)
{
	if (loss->cause == LOSS_LOG_DAMAGED)
		damage->unreadable += loss->count;
	else
		damage->lost[loss->kind][loss->cause] += loss->count;
}

static void note_loss(struct trace_info *trace, const struct event *event)
{
	const struct loss_event *loss = &event->loss;

	if (!damage_lost(&trace->damage))
		trace->first_loss_ns = event->time_ns;
	trace->last_loss_ns = event->time_ns;
	count_loss(&trace->damage, loss);
	count_loss(&trace->interval_damage, loss);
	if (loss->kind != LOSS_FILE_IO && loss->kind != LOSS_BLOCK_IO && loss->kind != LOSS_CALLS)
		trace->doubtful = true;
}

static void note_unavailable(struct trace_info *trace, const struct unavailable_event *event)
{
	for (unsigned bit = 0; bit < SOURCE_COUNT; bit++) {
		if (!(event->source & 1U << bit))
			continue;
		free(trace->unavailable[bit]);
		trace->unavailable[bit] = xstrdup(event->reason);
	}
}

static void keep_notice(struct trace_info *trace, const char *text)
{
	size_t place = 0;

	while (place < NOTICES_MAX && trace->notices[place] &&
	       strcmp(trace->notices[place], text) != 0)
		place++;
	if (place < NOTICES_MAX && !trace->notices[place])
		trace->notices[place] = xstrdup(text);
}

void trace_info_apply(struct trace_info *trace, const struct event *event)
{
	switch (event->type) {
	case EVENT_START:
		set_start(trace, &event->start);
		break;
	case EVENT_READY:
		trace->ready = true;
		break;
	case EVENT_TICK:
		trace->doubtful = false;
		break;
	case EVENT_END:
		trace->ended = true;
		trace->end_reason = event->end.reason;
		break;
	case EVENT_LOSS:
		note_loss(trace, event);
		break;
	case EVENT_RESYNC:
		trace->damage.resyncs++;
		trace->interval_damage.resyncs++;
		trace->doubtful = true;
		break;
	case EVENT_UNAVAILABLE:
		note_unavailable(trace, &event->unavailable);
		break;
	case EVENT_COST:
		trace->cost = (struct cost_event){ trace->cost.cpu_ns + event->cost.cpu_ns,
						   trace->cost.added_ns + event->cost.added_ns,
						   event->cost.memory_bytes };
		break;
	case EVENT_NOTICE:
		keep_notice(trace, event->notice.text);
		break;
	default:
		break;
	}
}

void trace_info_reset_activity(struct trace_info *trace, uint64_t time_ns)
{
	trace->now_ns = MAX(trace->now_ns, time_ns);
	trace->counting_since_ns = time_ns;
	trace->events = trace->cost.cpu_ns = trace->cost.added_ns = 0;
	trace->damage = (struct damage){ 0 };
}

void trace_info_begin_interval(struct trace_info *trace)
{
	trace->interval_since_ns = trace->now_ns;
	trace->interval_damage = (struct damage){ 0 };
}

const char *trace_unavailable(const struct trace_info *trace, enum source source)
{
	if (trace->start.sources & source)
		return NULL;
	for (unsigned bit = 0; bit < SOURCE_COUNT; bit++)
		if (source & 1U << bit && trace->unavailable[bit])
			return trace->unavailable[bit];
	return trace->start.tick_ns ? "not in --events" : "this is not a trace";
}

uint64_t damage_lost_of_kind(const struct damage *damage, enum loss_kind kind)
{
	return damage->lost[kind][LOSS_RING_FULL] + damage->lost[kind][LOSS_KERNEL_BUSY];
}

uint64_t damage_lost_by(const struct damage *damage, enum loss_cause cause)
{
	uint64_t lost = 0;

	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++)
		lost += damage->lost[kind][cause];
	return lost;
}

uint64_t damage_lost(const struct damage *damage)
{
	return damage_lost_by(damage, LOSS_RING_FULL) + damage_lost_by(damage, LOSS_KERNEL_BUSY) +
	       damage->unreadable;
}
