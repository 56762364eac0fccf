/* A trace of a cgroup or of the whole machine. The probes notice newcomers; this finds the rest. */
#pragma once

#include "capture/state.h"

static inline bool scope_is_whole(const struct capture_options *options)
{
	return options->cgroup || options->all;
}

/* Before the probes are calibrated. */
int scope_open(struct capture *capture, struct error *error);
/* Once they are loaded: what capture_prepare() does for one process. */
int scope_prepare(struct capture *capture, struct error *error);
void scope_close(struct capture *capture);
