/*
 * Counts CPython's small objects by type, from a sample of the pools that hold them. It reads while
 * the process runs, so it may meet a pool in the middle of a change, and believes only what adds
 * up.
 */
#pragma once

#include "symbols/unwind/image.h"

struct census_request {
	uint32_t pid, number;
	unsigned minor;
	const struct symbols_listener *listener; /* gets an event for each of the commonest types */
};

void python_census(const struct census_request *request);
/* The same, of the addresses where a pool may be. */
void python_count_pools(const struct census_request *request, const uint64_t *places, size_t count);
