/* The replay command: sends a file's events to the reporter. */
#pragma once

#include "engine/common/options.h"

/* Prints its own messages, and returns the exit status. */
int replay_run(const struct options *options);
