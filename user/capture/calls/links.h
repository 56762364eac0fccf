/*
 * Attached probes, as descriptors. The kernel takes tens of milliseconds to close each one, so that
 * is kept out of the way of the trace and of its end.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct links {
	ARRAY(int) descriptors;
};

/* A kprobe or uprobe as a perf event. */
struct event_probe {
	const char *source; /* "kprobe" or "uprobe" */
	const char *place;  /* a function or a path */
	uint64_t offset;
	bool on_return;
	int pid; /* or -1 */
};

bool links_have_source(const char *source);
/* Returns 0, or -1 with errno set. */
int links_add_event(struct links *links, const struct event_probe *probe, int program,
		    uint64_t cookie);

/* Both leave @from empty. */
void links_move(struct links *to, struct links *from);
void links_close(struct links *from);

/* Closes links in a thread of its own. A zeroed one is ready. */
struct closer {
	struct links waiting, closing;
	pthread_t thread;
	bool is_running, should_stop;
};

/* Starts on those that are waiting, unless it is still busy. */
void closer_poll(struct closer *closer);
/* Leaves what remains to a short-lived process, if it is much. */
void closer_finish(struct closer *closer);
