#include "view/common/distinct.h"

void distinct_vmas_deinit(struct distinct_vmas *distinct)
{
	id_map_clear(&distinct->seen, NULL);
}

static bool are_equal(const struct vma *a, const struct vma *b)
{
	return a->range.start == b->range.start && a->range.end == b->range.end &&
	       !((a->flags ^ b->flags) & VMA_PERMISSIONS) && a->offset == b->offset &&
	       strcmp(a->name, b->name) == 0;
}

bool distinct_vmas_add(struct distinct_vmas *distinct, const struct vma *vma)
{
	uint64_t key =
		hash_combine(hash_combine(hash_text(vma->name), vma->range.start), vma->range.end);
	const struct vma *earlier;

	for (key = hash_combine(key, vma->offset); (earlier = id_map_get(&distinct->seen, key));
	     key++)
		if (are_equal(earlier, vma))
			return false;
	id_map_put(&distinct->seen, key, (void *)vma);
	return true;
}
