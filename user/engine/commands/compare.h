/* The diff command: compares each later file with the first. */
#pragma once

#include "engine/common/options.h"

/* Prints its own messages, and returns the exit status. */
int compare_run(const struct options *options);
