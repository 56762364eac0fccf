/* Reads numbers as people type them. Each function's error says what would have been right. */
#pragma once

#include "base/error.h"
#include "event/filter.h"

/* "250" or "10k". */
int quantity_parse_count(const char *text, uint64_t *count, struct error *error);
/* "4096", "64k", "1.5G" or "32 MiB": always in powers of 1024. */
int quantity_parse_size(const char *text, uint64_t *bytes, struct error *error);
/* "0.2" (seconds), "500ms", "1.5m" or "1h30m". */
int quantity_parse_time(const char *text, uint64_t *nanoseconds, struct error *error);
/* In hex: "ADDRESS", "START-END" as in a maps file, or "START+SIZE". */
int quantity_parse_addresses(const char *text, struct bounds *bounds, struct error *error);
