/* The part of the model that profiles calls: which functions ran, under which, and for how long. */
#pragma once

#include "model/calls/state.h"

/* Both arguments must outlive the result. */
struct call_model *call_model_create(const struct model_options *options,
				     const struct process_table *processes);
void call_model_destroy(struct call_model *calls);

/* Takes every event. */
void call_model_apply(struct call_model *calls, const struct event *event);
/* A call that is open now counts, in full, when it ends. */
void call_model_reset_activity(struct call_model *calls);

struct call_caveats call_model_caveats(const struct call_model *calls);
const struct model_options *call_model_options(const struct call_model *calls);
/* Whether any function was probed or imported, called or not. */
bool call_model_has_functions(const struct call_model *calls);
bool call_model_has_tags(const struct call_model *calls);
