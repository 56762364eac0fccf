/* An output of a live trace, which is spooled so that it cannot hold up the trace in silence. */
#pragma once

#include "base/spool.h"
#include "output/output.h"

/* A zeroed outlet is not started; all but outlet_start() then do nothing. */
struct outlet {
	struct spool *spool;
	const char *name;
	size_t limit;
	bool paged;  /* it may be waiting for a person, which is nothing to tell them about */
	bool warned; /* that it is stuck */
	bool trace_ended;
};

/* @extra_bytes may wait on top of the usual. @name must outlive the outlet. */
int outlet_start(struct outlet *outlet, const struct spool_target *target, const char *name,
		 size_t extra_bytes, struct error *error);
/* What it writes, it writes after what @leader was given before. @leader may be NULL. */
int outlet_start_on(struct outlet *outlet, const struct output *output, struct spool *leader,
		    struct error *error);

/* Call it now and then: it says so if the output is stuck. False once a write has failed. */
bool outlet_watch(struct outlet *outlet);
/* Waits until all is written. Returns 0, or the errno of the write that failed. */
int outlet_finish(struct outlet *outlet);
