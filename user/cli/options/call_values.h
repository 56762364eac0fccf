/* Readers of the options that shape a call profile. Their lists grow if an option is repeated. */
#pragma once

#include "cli/options/option_values.h"

option_reader read_patterns;      /* struct patterns */
option_reader read_tag_condition; /* struct tag_conditions */
option_reader read_capacities;    /* struct capacity_choice */
