/* Facts about this machine that the probes and the trace need. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "base/macros.h"

uint64_t host_clock(clockid_t clock);

/* The first line of a small file, without its newline; false and "" if there is none. */
bool host_read_line(char *line, size_t size, const char *path_format, ...) PRINTF_LIKE(3, 4);

/* 0 if unknown. */
uint64_t host_max_map_count(void);
/* A power of two above every physical address of RAM. */
uint64_t host_physical_limit(void);
/* Whether huge pages of an intermediate size are on, which are mapped as runs of small ones. */
bool host_maps_anonymous_batches(void);
/* Whether procfs calls a VMA [heap] when it only touches the heap, as it did until 6.6. */
bool host_heap_takes_neighbours(void);
/* Whether about so many more files can be opened. */
bool host_has_descriptors(unsigned count);
/* MemAvailable, or 0. */
uint64_t host_available_bytes(void);

uint32_t host_jiffy_ns(void);
/* Whether a return probe makes a system call that a process's seccomp filter can kill it for. */
bool host_filters_return_probes(void);
