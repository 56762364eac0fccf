/* Watches a trace for the moments at which the flight recorder writes a file. */
#pragma once

#include "base/error.h"
#include "base/id_map.h"
#include "model/model.h"

struct triggers {
	const struct model *model;
	uint64_t rss_bytes; /* 0 for no threshold */
	uint32_t last_pid;
	struct id_map above; /* the pids that have reached it, and not fallen well below since */
	unsigned fired;      /* how many have not been answered */
	struct error reason; /* of the first few of those */
};

void triggers_clear(struct triggers *triggers);

/* Call it before the model sees @event. */
void triggers_watch(struct triggers *triggers, const struct event *event);
void triggers_fire(struct triggers *triggers, const char *reason);
/* Answers those that have fired, and says which they were. The caller frees the text. */
char *triggers_take(struct triggers *triggers);
