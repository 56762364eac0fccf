/* The doctor command: lists each feature as available or not, with the reason and the fix. */
#pragma once

#include "engine/common/options.h"

/* Prints its own messages, and returns the exit status. */
int doctor_run(const struct options *options);
