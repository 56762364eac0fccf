/* A short, plausible trace with every type of event, in which each field is somewhere not 0. */
#pragma once

#include <stddef.h>

#include "event/event.h"

#define SAMPLE_MONOTONIC_NS UINT64_C(86400123456789)

extern const struct event sample_events[];
extern const size_t sample_event_count;
