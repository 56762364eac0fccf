/*
 * Turns events into a report. A live run and a replay both go through it, and it knows no clock but
 * the events' own, which is why they print the same bytes.
 */
#pragma once

#include "base/progress.h"
#include "engine/common/budget.h"
#include "engine/common/options.h"

struct reporter;

/* Looks at the model once the attach is complete, at the end of each interval, and at the end. */
struct watcher {
	void (*look)(void *context, const struct view_context *moment);
	void *context;
};

/*
 * Without @out it prints nothing. @default_views, separated by spaces, stand in for --view;
 * NULL means those of a trace.
 */
struct reporter *reporter_create(const struct options *options, struct model *model, FILE *out,
				 const char *default_views);
void reporter_destroy(struct reporter *reporter);

/* Prints to @out from now on, in the way that suits the stream which it was created with. */
void reporter_redirect(struct reporter *reporter, FILE *out);

void reporter_add_watcher(struct reporter *reporter, struct watcher watcher);
/* If the report goes to a terminal, the bar is erased before anything is printed. */
void reporter_mind_progress(struct reporter *reporter, struct progress *progress);

/* Before and after the model takes each event. The second returns false once output has failed. */
void reporter_preview(struct reporter *reporter, const struct event *event);
bool reporter_review(struct reporter *reporter, const struct event *event);

/* Until reporter_start_counting(), follows the state but prints no activity. */
void reporter_hold(struct reporter *reporter);
void reporter_start_counting(struct reporter *reporter, uint64_t time_ns);

/* Prints the final views. Returns 0, or the errno of the first write that failed. */
int reporter_finish(struct reporter *reporter, uint64_t time_ns);
/* After that: whether the format found no use for the tables, which it has said. */
bool reporter_gave_up(const struct reporter *reporter);

/* Whether --strict was given and events were lost, which it then says. */
bool reporter_fails_strict(const struct reporter *reporter);
/* Tests the conditions of --fail-if on this run alone, and says which are crossed. */
struct judgement reporter_judge(const struct reporter *reporter, uint64_t time_ns, bool cut_off);
