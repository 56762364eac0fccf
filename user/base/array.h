/* A growable, typed array. A zeroed one is empty. */
#pragma once

#include <stdlib.h>

#include "base/alloc.h"

#define ARRAY(type)                                                                                \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

static inline void *array_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (count < *capacity)
		return items;
	*capacity = MAX(2 * *capacity, 8);
	return xreallocarray(items, *capacity, item_size);
}

/* Appends an item. Earlier pointers into the array become invalid. */
#define ARRAY_PUSH(array, ...)                                                                     \
	((array)->items = array_make_room((array)->items, (array)->count, &(array)->capacity,      \
					  sizeof(__typeof__(*(array)->items))),                    \
	 (void)((array)->items[(array)->count++] = (__VA_ARGS__)))

#define ARRAY_FOR_EACH(item, array)                                                                \
	for (__typeof__ (&*(array)->items)(item) = (array)->items;                                 \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

#define ARRAY_SORT(array, compare)                                                                 \
	((array)->count ? qsort((array)->items, (array)->count,                                    \
				sizeof(__typeof__(*(array)->items)), compare)                      \
			: (void)0)

#define ARRAY_FREE(array)                                                                          \
	(free((array)->items), (array)->items = NULL,                                              \
	 (void)((array)->count = (array)->capacity = 0))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
