/*
 * Names for JIT code, from the /tmp/perf-PID.map that a runtime appends to: one "START SIZE name"
 * a line, in hex. A later line overrides earlier ones. Names stay in the file until asked for.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_MAP_MAX_ENTRIES (1 << 17) /* beyond this, the oldest are forgotten */

struct perf_map;

/* The file need not exist yet. */
struct perf_map *perf_map_create(uint32_t pid);
void perf_map_destroy(struct perf_map *map);

/* Reads what is new. Returns true if the file was replaced, which makes earlier answers void. */
bool perf_map_refresh(struct perf_map *map);

/*
 * The name, to be freed, from the last line that covers @address, or NULL. It looks only at lines
 * from @searched on, which starts at 0 and is moved to the end.
 */
char *perf_map_find(const struct perf_map *map, uint64_t address, uint64_t *searched);

size_t perf_map_bytes(const struct perf_map *map);
