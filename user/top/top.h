/* The interactive screen: shows the moments that it is given, and takes keys. */
#pragma once

#include "top/draw.h"
#include "top/terminal.h"

/* Zero it, and prepare its terminal. */
struct top {
	struct terminal terminal;
	struct still still;
	struct browser browser;
	struct status status;
	struct view_context latest; /* of a live trace, even if it was not shown */
	bool launched;              /* vmbpf started the target */
	bool paused, quit;
};

void top_close(struct top *top);

/* The first moment brings the screen up. */
void top_show(struct top *top, const struct view_context *moment);
/*
 * Handles keys until one comes that is about time, such as the space bar, and returns that. Returns
 * NO_KEY when the time is up or the user has quit.
 */
int top_wait(struct top *top, int timeout_ms);

/* For a live trace: a new moment; a chance to take keys, false to stop; and its end. */
void top_follow(struct top *top, const struct view_context *moment);
bool top_attend(struct top *top);
void top_linger(struct top *top);

bool top_key_is_about_time(int key);
