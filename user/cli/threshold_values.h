/* Reads the conditions of --fail-if. */
#pragma once

#include "cli/option_values.h"

option_reader read_thresholds; /* struct thresholds */
