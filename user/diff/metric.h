/* The figures by which runs are compared. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/units.h"

/* Each peak is followed by its final value, and each mean latency by its 99th percentile. */
#define METRIC_LIST(X)                                                                             \
	X(PEAK_RSS, peak_rss, BYTES)                                                               \
	X(FINAL_RSS, final_rss, BYTES)                                                             \
	X(PEAK_VM, peak_vm, BYTES)                                                                 \
	X(FINAL_VM, final_vm, BYTES)                                                               \
	X(PEAK_VMAS, peak_vmas, COUNT)                                                             \
	X(FINAL_VMAS, final_vmas, COUNT)                                                           \
	X(PEAK_REAL, peak_real, BYTES)                                                             \
	X(FINAL_REAL, final_real, BYTES)                                                           \
	X(HEAP_LIVE, heap_live, BYTES)                                                             \
	X(HEAP_PINNED, heap_pinned, BYTES)                                                         \
	X(EFFECTIVE_RSS, effective_rss, BYTES)                                                     \
	X(PSS, pss, BYTES)                                                                         \
	X(SWAPPED, swapped, BYTES)                                                                 \
	X(USED_MEMORY, used_memory, BYTES)                                                         \
	X(FAULTS, faults, COUNT)                                                                   \
	X(MINOR_FAULTS, minor_faults, COUNT)                                                       \
	X(MAJOR_FAULTS, major_faults, COUNT)                                                       \
	X(REFAULTS, refaults, COUNT)                                                               \
	X(TRANSLATION_ENTRIES, translation_entries, COUNT)                                         \
	X(BLOCK_READ, block_read, BYTES)                                                           \
	X(BLOCK_WRITE, block_write, BYTES)                                                         \
	X(BLOCK_REQUESTS, block_requests, COUNT)                                                   \
	X(FILE_READ, file_read, BYTES)                                                             \
	X(FILE_WRITE, file_write, BYTES)                                                           \
	X(NET_READ, net_read, BYTES)                                                               \
	X(NET_WRITE, net_write, BYTES)                                                             \
	X(FILE_TIME, file_time, NS)                                                                \
	X(FAULT_LATENCY, fault_latency, NS)                                                        \
	X(FAULT_P99, fault_p99, NS)                                                                \
	X(MAPPING_LATENCY, mapping_latency, NS)                                                    \
	X(MAPPING_P99, mapping_p99, NS)                                                            \
	X(FILE_LATENCY, file_latency, NS)                                                          \
	X(FILE_P99, file_p99, NS)                                                                  \
	X(BLOCK_LATENCY, block_latency, NS)                                                        \
	X(BLOCK_P99, block_p99, NS)                                                                \
	X(CALLS, calls, COUNT)                                                                     \
	X(CALL_TIME, call_time, NS)

enum metric {
#define METRIC_CONSTANT(constant, name, unit) METRIC_##constant,
	METRIC_LIST(METRIC_CONSTANT)
#undef METRIC_CONSTANT
	METRICS,
};

enum unit {
	UNIT_BYTES,
	UNIT_COUNT,
	UNIT_NS,
};

struct figure {
	bool known;
	uint64_t value;
};

static inline struct figure figure_of_real(double value)
{
	return value >= 0 && value < 0x1p63 ? (struct figure){ true, llround(value) }
					    : (struct figure){ 0 };
}

/* NULL past the last. */
const char *metric_name(size_t metric);
enum unit metric_unit(enum metric metric);
/* Also takes a summary's key, such as rss_bytes for final_rss. METRICS if there is none. */
enum metric metric_find(const char *word);

static inline bool metric_is_peak(enum metric metric)
{
	return metric == METRIC_PEAK_RSS || metric == METRIC_PEAK_VM ||
	       metric == METRIC_PEAK_VMAS || metric == METRIC_PEAK_REAL;
}

static inline bool metric_is_memory(enum metric metric)
{
	return metric <= METRIC_TRANSLATION_ENTRIES;
}

const char *unit_name(enum unit unit);
struct unit_text unit_spell(enum unit unit, uint64_t value);
/* Both with a sign. */
struct unit_text unit_spell_change(enum unit unit, uint64_t old, uint64_t new);
struct unit_text unit_spell_percent_change(uint64_t old, uint64_t new);
