/* The events of busy programs, with the jitter that real times and latencies have. */
#pragma once

#include "event/event.h"

/* Each sends what @steps faults or calls would raise. */
typedef void workload(const struct event_sink *sink, unsigned steps);

workload sequential_faults, faults_on_two_threads, cached_preads;
/* A step is a call and its VMA event, with three VMAs. */
workload mapping_loop, scattered_protections;
