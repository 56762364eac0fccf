/* A trace of a cgroup or of the whole machine. The probes notice newcomers; this finds the rest. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct capture;

/* Before the probes are calibrated. */
int scope_open(struct capture *capture, struct error *error);
/* Once they are loaded: what capture_prepare() does for one process. */
int scope_prepare(struct capture *capture, struct error *error);
void scope_close(struct capture *capture);

/* Traces those already in the cgroup or on the machine, if any, and from now on newcomers. */
void capture_attach_scope(struct capture *capture);
bool capture_expects_newcomers(const struct capture *capture);
