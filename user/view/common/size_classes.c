#include "view/common/size_classes.h"

void size_classes_add(struct size_classes *classes, uint64_t bytes)
{
	unsigned class = SIZE_CLASSES - 1 - __builtin_clzll(bytes);

	classes->count++;
	classes->bytes += bytes;
	classes->largest = MAX(classes->largest, bytes);
	classes->count_of[class]++;
	classes->bytes_of[class] += bytes;
}

void size_classes_add_holes(struct size_classes *holes, const struct space *space)
{
	const struct vma *previous = NULL;

	SPACE_FOR_EACH_VMA(vma, space) {
		if (previous && previous->range.end < vma->range.start)
			size_classes_add(holes, vma->range.start - previous->range.end);
		previous = vma;
	}
}
