#include "engine/replay/window.h"

#include <inttypes.h>

static struct window_edge edge_at(struct moment moment)
{
	return (struct window_edge){ .moment = moment, .events = UINT64_MAX };
}

void window_init(struct window *window, const struct options *options)
{
	*window = (struct window){
		.from = edge_at(options->from),
		.to = edge_at(options->at.kind == MOMENT_NONE ? options->to : options->at),
		.open = options->from.kind == MOMENT_NONE,
	};
}

static bool is_peak(const struct window_edge *edge)
{
	return edge->moment.kind == MOMENT_PEAK;
}

static bool is_time(const struct window_edge *edge)
{
	return edge->moment.kind == MOMENT_ELAPSED || edge->moment.kind == MOMENT_MONOTONIC;
}

bool window_has_peak(const struct window *window)
{
	return is_peak(&window->from) || is_peak(&window->to);
}

static struct window_edge with_peak(struct window_edge edge, const struct model *model)
{
	/* The start event is always let in. */
	if (is_peak(&edge))
		edge.events = MAX(model_events_at_peak(model, edge.moment.peak), 1);
	return edge;
}

void window_place_peaks(struct window *window, const struct model *model)
{
	*window = (struct window){ .from = with_peak(window->from, model),
				   .to = with_peak(window->to, model),
				   .open = window->from.moment.kind == MOMENT_NONE };
}

static int place_time(struct window_edge *edge, const struct start_event *start,
		      struct error *error)
{
	uint64_t origin = edge->moment.kind == MOMENT_MONOTONIC ? start->monotonic_ns : 0;

	if (edge->moment.ns < origin)
		return error_set(error,
				 "@%" PRIu64 " is before the recording, which starts at @%" PRIu64,
				 edge->moment.ns, origin);
	edge->time_ns = edge->moment.ns - origin;
	return 0;
}

int window_place_times(struct window *window, const struct start_event *start, struct error *error)
{
	/* A window may begin before the recording does. */
	if (place_time(&window->from, start, error))
		window->from.time_ns = 0;
	if (place_time(&window->to, start, error))
		return -1;
	if (is_time(&window->from) && is_time(&window->to) &&
	    window->from.time_ns > window->to.time_ns)
		return error_set(error, "--from lies after the end of the window; swap them");
	if (window->from.events != UINT64_MAX && window->from.events > window->to.events)
		return error_set(error, "the peak at --from comes after the other; swap them");
	return 0;
}

bool window_opens(struct window *window, const struct event *event)
{
	struct window_edge *from = &window->from;

	if (window->open || !window->events)
		return false;
	if (is_peak(from))
		from->time_ns = window->time_ns;
	window->open =
		is_peak(from) ? window->events >= from->events : event->time_ns >= from->time_ns;
	if (window->open)
		window->time_ns = MAX(window->time_ns, from->time_ns);
	return window->open;
}

bool window_admits(struct window *window, const struct event *event)
{
	const struct window_edge *to = &window->to;

	/* The state at attach is read after time 0, but holds from then on. */
	bool late = is_time(to) && event->time_ns > to->time_ns && window->ready;

	window->closed = late || window->events >= to->events;
	if (window->closed) {
		window->time_ns = late ? MAX(to->time_ns, window->time_ns) : window->time_ns;
		return false;
	}
	window->ready |= event->type == EVENT_READY;
	if (!window->events++)
		window->start_ns = event->time_ns;
	window->time_ns = event->time_ns;
	return true;
}
