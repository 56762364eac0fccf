#include "top/top.h"

#include <time.h>

#include "model/parts.h"

#define KEY_REDRAW ('L' & 0x1f)
/* A signal that comes just before a wait is noticed after this long. */
#define LONGEST_WAIT_MS 500

void top_close(struct top *top)
{
	terminal_close(&top->terminal);
	browser_clear(&top->browser);
	still_clear(&top->still);
}

static void draw(struct top *top)
{
	draw_all(&top->browser, &top->still, &top->status);
}

void top_show(struct top *top, const struct view_context *moment)
{
	still_take(&top->still, moment);
	top->quit |= !top->terminal.screen && !terminal_open(&top->terminal);
	if (top->quit)
		return;
	top->status.time_ns = moment->time_ns;
	browser_refresh(&top->browser, &top->still);
	draw(top);
}

bool top_key_is_about_time(int key)
{
	return key == KEY_LEFT || key == KEY_RIGHT ||
	       (key > 0 && key < 0x80 && strchr(" p[]bem", key));
}

static int64_t clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / (long)NS_PER_MS;
}

int top_wait(struct top *top, int timeout_ms)
{
	int64_t deadline_ms = clock_ms() + timeout_ms;

	while (!top->quit) {
		int64_t left_ms = MAX(deadline_ms - clock_ms(), 0);
		int key = terminal_key(&top->terminal, (int)MIN(left_ms, LONGEST_WAIT_MS));
		bool is_command = !browser_is_modal(&top->browser);

		if (key == NO_KEY && !left_ms)
			break;
		if (key == NO_KEY)
			continue;
		if (is_command && top_key_is_about_time(key))
			return key;
		top->quit = key == KEY_INTERRUPT || (is_command && key == 'q');
		if (key == KEY_REDRAW)
			clearok(curscr, true);
		else if (key != KEY_RESIZE)
			browser_press(&top->browser, &top->still, key);
		draw(top);
	}
	return NO_KEY;
}

/* The end of the trace leaves a paused screen as it is, too. */
void top_follow(struct top *top, const struct view_context *moment)
{
	top->latest = *moment;
	if (top->paused)
		return;
	top->status.activity = moment->final ? "ended" : "live";
	top_show(top, moment);
}

static void toggle_pause(struct top *top)
{
	top->paused = !top->paused;
	if (!top->paused && top->latest.final) {
		top_follow(top, &top->latest);
		return;
	}
	if (top->paused)
		still_freeze(&top->still);
	top->status.activity = top->paused ? "paused" : "live";
	browser_refresh(&top->browser, &top->still);
	draw(top);
}

static void take_live_keys(struct top *top, int timeout_ms)
{
	for (int key; (key = top_wait(top, timeout_ms)) != NO_KEY;)
		if (key == ' ' || key == 'p')
			toggle_pause(top);
}

bool top_attend(struct top *top)
{
	if (top->terminal.screen)
		take_live_keys(top, 0);
	return !top->quit;
}

/* The last state stays up if the targets left; an end that the user asked for ends top too. */
void top_linger(struct top *top)
{
	if (!top->terminal.screen ||
	    model_trace(top->latest.model)->end_reason != END_TARGETS_EXITED)
		return;
	while (!top->quit)
		take_live_keys(top, INT32_MAX);
}
