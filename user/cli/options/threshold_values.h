/* Reads the conditions of --fail-if. */
#pragma once

#include "cli/options/option_values.h"

option_reader read_thresholds; /* struct thresholds */
