#include "capture/ring/emit.h"

#include "capture/ring/state.h"
#include "host/machine.h"

void capture_emit(struct capture *capture, struct event *event)
{
	event->time_ns = capture->now_ns;
	event_send(&capture->options.sink, event);
}

uint64_t capture_clock(const struct capture *capture)
{
	return host_clock(CLOCK_MONOTONIC) - capture->start_ns;
}

uint32_t capture_take_doubts(struct capture *capture)
{
	uint32_t doubts = capture->doubts;

	capture->doubts = 0;
	return doubts;
}
