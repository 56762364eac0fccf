/* Small helpers that the C library lacks. */
#pragma once

#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_at, arguments_at)                                                       \
	__attribute__((format(printf, format_at, arguments_at)))

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t saturating_add(uint64_t value, uint64_t more)
{
	return value + more < value ? UINT64_MAX : value + more;
}

static inline uint64_t saturating_subtract(uint64_t value, uint64_t less)
{
	return value > less ? value - less : 0;
}

/* @alignment is a power of two. */
static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
	return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return align_down(value + alignment - 1, alignment);
}
