/* How much of a VMA is resident: from its pages or, for smaps text, as that states it. */
#pragma once

#include "view/common/scene.h"

struct vma_sizes {
	bool known;
	uint64_t resident_bytes, huge_bytes, swapped_bytes, hugetlb_bytes;
};

struct vma_sizes vma_sizes_of(const struct scene *scene, const struct space *space,
			      const struct vma *vma);
