/* All that is known about the traced processes. It learns from events and from nothing else. */
#pragma once

#include "event/event.h"
#include "model/common/options.h"

struct model;

struct model *model_create(const struct model_options *options);
void model_destroy(struct model *model);
/* Before the first event: also keep the history, which costs a little time at every event. */
void model_keep_history(struct model *model);

/* Any sequence of events that each keep to the rules in event/ is safe, sensible or not. */
void model_apply(struct model *model, const struct event *event);

/* Forgets all activity and keeps the state: counting starts again at @time_ns. */
void model_reset_activity(struct model *model, uint64_t time_ns);
/* Begins the interval over which the next summary gives its rates and changes. */
void model_begin_interval(struct model *model);

/* How many events had been applied at the first moment of the maximum, since counting started. */
uint64_t model_events_at_peak(const struct model *model, enum peak peak);
