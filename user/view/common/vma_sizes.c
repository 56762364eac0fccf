#include "view/common/vma_sizes.h"

#include "model/memory/map/residency.h"

struct vma_sizes vma_sizes_of(const struct scene *scene, const struct space *space,
			      const struct vma *vma)
{
	if (scene->has_pages) {
		struct residency pages = residency_of(&space->pages, &vma->range);

		return (struct vma_sizes){ true, pages.bytes, pages.huge_bytes, pages.swapped_bytes,
					   page_tree_resident_in(&space->hugetlb, vma->range.start,
								 vma->range.end) };
	}

	const struct resident_size_event *stated = space_stated_size(space, vma);

	if (!stated)
		return (struct vma_sizes){ 0 };
	return (struct vma_sizes){ true, stated->resident_bytes, stated->huge_bytes,
				   stated->swapped_bytes, stated->hugetlb_bytes };
}
