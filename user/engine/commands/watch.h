/* The top command: gives a live trace or a file to the interactive screen. */
#pragma once

#include "engine/common/options.h"

/* Prints its own messages, and returns the exit status. */
int watch_run(const struct options *options);
