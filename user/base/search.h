/* Binary search in an array that is sorted by a 64-bit member. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* @keys points to the first item's key, and each of the others is @stride bytes further on. */
static inline size_t count_keys_up_to(const uint64_t *keys, size_t count, size_t stride,
				      uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)keys + middle * stride) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* How many items of an ARRAY have a @member at or below @key. */
#define ARRAY_COUNT_UP_TO(array, member, key)                                                      \
	((array)->count ? count_keys_up_to(&(array)->items->member, (array)->count,                \
					   sizeof(*(array)->items), key)                           \
			: 0)
