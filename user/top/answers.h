/* The tables of top that answer rather than list: the findings, and what held the peak. */
#pragma once

#include "top/memory_tables.h"

table_maker top_add_findings, top_add_peak, top_add_heap;
