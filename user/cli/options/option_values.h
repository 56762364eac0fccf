/* Readers of single option values. If an option is repeated, the last value stands. */
#pragma once

#include "cli/options/choices.h"
#include "engine/common/options.h"

/* @text is NULL for an option that takes no value. */
typedef int option_reader(void *field, const char *text, struct error *error);

option_reader read_flag, read_count_all;     /* bool */
option_reader read_text, read_generated;     /* const char * */
option_reader read_time, read_buffer_size;   /* uint64_t */
option_reader read_log_size, read_kept_time; /* uint64_t */
option_reader read_file_count;               /* uint64_t */
option_reader read_top;                      /* size_t */
option_reader read_tlb_entries;              /* uint32_t */
option_reader read_stack_mode;               /* enum stack_mode */
option_reader read_detail;                   /* enum detail */
option_reader read_period;                   /* uint64_t */
option_reader read_interval;                 /* struct optional_time */
option_reader read_format, read_json;        /* const struct format * */
option_reader read_weight;                   /* const struct weight * */
option_reader read_probes;                   /* struct probe_request */
option_reader read_moment;                   /* struct moment */
option_reader read_addresses;                /* struct bounds */
option_reader read_min_time, read_max_time;  /* struct bounds */
option_reader read_min_size, read_max_size;  /* struct bounds */
