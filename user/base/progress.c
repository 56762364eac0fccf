#include "base/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"

#define FIRST_DRAW_NS NS_PER_SECOND
#define REDRAW_NS (100 * NS_PER_MS)
#define LABEL_WIDTH 24

static const char full_bar[] = "########################";

#define BAR_WIDTH ((int)sizeof(full_bar) - 1)
#define LINE_WIDTH (LABEL_WIDTH + BAR_WIDTH + (int)sizeof(" [] 100%") - 1)

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* A terminal that is not our controlling one has no foreground to ask about. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

void progress_begin(struct progress *progress)
{
	*progress = (struct progress){ .enabled = isatty(STDERR_FILENO),
				       .next_draw_ns = now_ns() + FIRST_DRAW_NS };
}

void progress_update(struct progress *progress, const char *label, uint64_t done, uint64_t total)
{
	if (!progress->enabled || now_ns() < progress->next_draw_ns)
		return;
	progress->next_draw_ns = now_ns() + REDRAW_NS;
	if (is_in_background())
		return;

	double share = MIN((double)done / (double)total, 1.0);

	fprintf(stderr, "\r%-*.*s [%-*.*s] %3d%%", LABEL_WIDTH, LABEL_WIDTH, label, BAR_WIDTH,
		(int)(share * BAR_WIDTH), full_bar, (int)(share * 100));
	fflush(stderr);
	progress->visible = true;
}

void progress_erase(struct progress *progress)
{
	if (!progress->visible)
		return;
	fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
	fflush(stderr);
	progress->visible = false;
}
