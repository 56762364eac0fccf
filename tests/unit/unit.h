/* What every unit test includes: cmocka with the headers it needs, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"

/* A number below @bound; the same sequence for the same initial @seed. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	*seed += 0x9e3779b97f4a7c15;
	return hash_u64(*seed) % bound;
}
