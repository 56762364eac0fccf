/* The runtimes that one process has. frames/runtime.h says what a runtime does. */
#pragma once

#include "symbols/frames/runtime.h"

/* Each is defined as NAME_runtime, in a folder of that name. */
#define RUNTIME_LIST(X) X(python) X(go) X(jvm) X(v8)
#define RUNTIME_TALLY(name) +1 /* NOLINT(bugprone-macro-parentheses) */

/* A zeroed one has none. */
struct runtimes {
	void *states[0 RUNTIME_LIST(RUNTIME_TALLY)];
};

/* False if the process has none even now, so that the file is no runtime's. */
bool runtimes_recognise(struct runtimes *runtimes, const struct candidate *candidate);
void runtimes_clear(struct runtimes *runtimes);

/* These pass the call on to each. */
void runtimes_hear(const struct runtimes *runtimes, const void *extra, size_t size);
void runtimes_begin(const struct runtimes *runtimes, const struct stack_image *sample);
void runtimes_name(const struct runtimes *runtimes, struct step *step);
bool runtimes_finish(const struct runtimes *runtimes, struct step *step);
void runtimes_label(const struct runtimes *runtimes, const struct vma_finder *finder);
bool runtimes_read_late(const struct runtimes *runtimes);
void runtimes_count_objects(const struct runtimes *runtimes);
