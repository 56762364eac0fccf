/* Divides the counters of a VMA between its parts, as they are not kept page by page. */
#pragma once

#include "model/memory/map/space.h"

/* Moves the share of [@start, @end) out of the counters of @vma, into @share. */
void vma_take_share(const struct space *space, struct vma *vma, uint64_t start, uint64_t end,
		    uint64_t share[VMA_COUNTERS]);
