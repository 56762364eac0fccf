#include "top/player.h"

#include "model/parts.h"

#define THE_END UINT64_MAX
#define EVENTS_BETWEEN_GLANCES 100000
#define LEAP_PARTS 10
#define FASTEST_STEP_MS 100
#define SLOWEST_STEP_MS 1000

struct player {
	const struct player_options *options;
	struct top *top;
	/* The moments that can be shown, each as the number of events up to it. */
	ARRAY(uint64_t) stops;
	uint64_t peak_stop, opening_stop;
	bool surveyed; /* the first pass has found the stops */
	size_t wanted; /* among them */
	bool playing;

	/* Of the pass under way. */
	struct model *model;
	uint64_t events, ticks_per_interval, intervals_ended;
};

static size_t stop_index(const struct player *player, uint64_t events)
{
	size_t index = 0;

	while (player->stops.items[index] < events)
		index++;
	return index;
}

static void press(struct player *player, int key)
{
	size_t last = player->stops.count - 1;
	size_t distance = key == '[' || key == ']' ? howmany(player->stops.count, LEAP_PARTS) : 1;

	player->playing = (key == ' ' || key == 'p') && !player->playing;
	if (key == KEY_LEFT || key == '[')
		player->wanted -= MIN(player->wanted, distance);
	else if (key == KEY_RIGHT || key == ']')
		player->wanted = MIN(player->wanted + distance, last);
	else if (key == 'b' || (player->playing && player->wanted == last))
		player->wanted = 0;
	else if (key == 'e')
		player->wanted = last;
	else if (key == 'm')
		player->wanted = stop_index(player, player->peak_stop);
}

static const char *activity_at(const struct player *player, size_t stop)
{
	if (player->playing)
		return "playing";
	if (player->stops.items[stop] == player->peak_stop)
		return "peak";
	return stop == player->stops.count - 1 ? "end" : "log";
}

/* Shows the wanted stop until another one is wanted. */
static void dwell(struct player *player)
{
	const struct trace_info *trace = model_trace(player->model);
	uint64_t interval_ms = player->ticks_per_interval * trace->start.tick_ns / NS_PER_MS;
	int step_ms = (int)MIN(MAX(interval_ms, FASTEST_STEP_MS), SLOWEST_STEP_MS);
	struct top *top = player->top;
	size_t stop = player->wanted;
	const struct view_context moment = { .model = player->model,
					     .filter = &player->options->model.filter,
					     .time_ns = trace->now_ns,
					     .final = stop == player->stops.count - 1 };

	player->playing &= !moment.final;
	top->status.activity = activity_at(player, stop);
	top_show(top, &moment);
	while (player->wanted == stop && !top->quit) {
		int key = top_wait(top, player->playing ? step_ms : INT32_MAX);

		if (key != NO_KEY)
			press(player, key);
		else if (player->playing)
			player->wanted++;
		player->playing &= !moment.final || player->wanted != stop;
		top->status.activity = activity_at(player, stop);
		if (player->wanted == stop)
			draw_status(&top->status);
	}
}

/* On a long way, shows how far it has come and lets the user go elsewhere. Other keys wait. */
static void glance(struct player *player)
{
	struct top *top = player->top;
	int key;

	top->status.activity = "seeking";
	top->status.time_ns = model_trace(player->model)->now_ns;
	draw_status(&top->status);
	while (top_key_is_about_time(key = terminal_key(&top->terminal, 0)) &&
	       !browser_is_modal(&top->browser))
		press(player, key);
	if (key == KEY_INTERRUPT || (key == 'q' && !browser_is_modal(&top->browser)))
		top->quit = true;
	else if (key != NO_KEY)
		terminal_return_key(key);
}

static bool ends_interval(struct player *player, const struct event *event)
{
	if (event->type == EVENT_START && event->start.tick_ns) {
		uint64_t interval_ns = player->options->interval_ns ?: event->start.interval_ns;

		player->ticks_per_interval = MAX(interval_ns / event->start.tick_ns, 1);
		player->intervals_ended =
			event->time_ns / event->start.tick_ns / player->ticks_per_interval;
	}
	if (event->type != EVENT_TICK || !player->ticks_per_interval ||
	    event->tick.number / player->ticks_per_interval <= player->intervals_ended)
		return false;
	player->intervals_ended = event->tick.number / player->ticks_per_interval;
	return true;
}

static void survey(struct player *player, const struct event *event, bool is_stop)
{
	const struct opening *opening = &player->options->opening;
	const struct trace_info *trace = model_trace(player->model);
	uint64_t time_ns = event->time_ns + (opening->monotonic ? trace->start.monotonic_ns : 0);

	if (is_stop || event->type == EVENT_READY)
		ARRAY_PUSH(&player->stops, player->events);
	if (opening->at_time && (time_ns <= opening->ns || event->type == EVENT_READY))
		player->opening_stop = player->events;
}

static bool accept_event(void *context, const struct event *event)
{
	struct player *player = context;
	bool is_stop = ends_interval(player, event);

	model_apply(player->model, event);
	player->events++;
	if (!player->surveyed) {
		survey(player, event, is_stop);
	} else {
		if (player->events % EVENTS_BETWEEN_GLANCES == 0 && player->top->terminal.screen)
			glance(player);
		if (player->events == player->stops.items[player->wanted])
			dwell(player);
	}
	if (is_stop)
		model_begin_interval(player->model);
	return !player->surveyed ||
	       (!player->top->quit && player->stops.items[player->wanted] > player->events);
}

/* The last event needs no stop besides the end. */
static uint64_t add_stop(struct player *player, uint64_t events)
{
	if (!events || events >= player->events)
		return THE_END;

	size_t index = stop_index(player, events);

	if (player->stops.items[index] != events) {
		ARRAY_PUSH(&player->stops, 0);

		uint64_t *stop = &player->stops.items[index];

		memmove(stop + 1, stop, (player->stops.count - 1 - index) * sizeof(*stop));
		*stop = events;
	}
	return events;
}

static void finish_survey(struct player *player)
{
	const struct opening *opening = &player->options->opening;

	ARRAY_PUSH(&player->stops, THE_END);
	player->peak_stop = add_stop(player, model_events_at_peak(player->model, PEAK_RSS));
	if (opening->at_peak)
		player->opening_stop = model_events_at_peak(player->model, opening->peak);
	player->wanted = stop_index(player, add_stop(player, player->opening_stop));
	player->surveyed = true;
	player->top->status =
		(struct status){ .in_file = true, .end_ns = model_trace(player->model)->now_ns };
}

static int make_pass(struct player *player, struct error *error)
{
	const struct player_options *options = player->options;
	bool is_first = !player->surveyed;

	player->model = model_create(&options->model);
	player->events = 0;

	int status = options->read(options->context, &(struct event_sink){ accept_event, player },
				   error);

	if (status == 0 && is_first)
		finish_survey(player);
	/* A stop that was not reached is the end; or else the file has shrunk. */
	if (status == 0 && !player->top->quit &&
	    player->stops.items[player->wanted] > player->events) {
		player->wanted = player->stops.count - 1;
		dwell(player);
	}
	model_destroy(player->model);
	return status;
}

int player_run(const struct player_options *options, struct top *top, struct error *error)
{
	struct player player = { .options = options, .top = top };
	int status = 0;

	while (status == 0 && !top->quit)
		status = make_pass(&player, error);
	ARRAY_FREE(&player.stops);
	return status;
}
