/* How a page_list spells its pages. */
#pragma once

#include "event/event.h"

/* A run's word is its length, above its kind and its enum run_flag bits. */
enum run_kind {
	KIND_ABSENT = 0 << 2,
	KIND_EXCLUSIVE = 1 << 2,
	KIND_UNKNOWN = 2 << 2, /* its frames are hidden */
	KIND_TICKETS = 3 << 2, /* a ticket follows for each page */
	KIND_GROUPS = 4 << 2,  /* a ticket follows for each GROUP_FRAMES pages */
};

#define KIND_MASK (7 << 2)
#define LENGTH_SHIFT 5
#define STYLE_MASK ((1U << LENGTH_SHIFT) - 1)
#define LONGEST_RUN (UINT32_MAX >> LENGTH_SHIFT)

/* Some kernels call the huge zero page a file's. */
static inline bool may_be_zero_page(uint32_t run_flags, uint32_t vma_flags)
{
	return !(run_flags & RUN_SWAPPED) && !(run_flags & RUN_FILE && vma_flags & VMA_FILE);
}
