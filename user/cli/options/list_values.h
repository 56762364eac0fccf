/* Readers of option values that are lists. A list grows if its option is repeated. */
#pragma once

#include "cli/options/option_values.h"

option_reader read_tasks, read_cpus;    /* struct id_list */
option_reader read_sources, read_kinds; /* a uint32_t mask */
option_reader read_views;               /* struct view_list */
