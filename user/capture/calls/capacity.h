/* How fast each CPU is beside the fastest, on a machine that mixes big and small cores. */
#pragma once

#include "event/event.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

/* Sends an event for each CPU in @directory that has less than the full capacity. */
void capacity_announce(const char *directory, const struct event_sink *sink);
