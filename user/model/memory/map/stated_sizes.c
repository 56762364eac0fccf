/* Resident sizes from a source that does not say where the pages are. */
#include "model/memory/map/space.h"

void space_state_size(struct space *space, const struct resident_size_event *size)
{
	struct resident_size_event *copy = NEW(struct resident_size_event);

	*copy = *size;
	free(id_map_put(&space->stated_sizes, size->start, copy));
}

const struct resident_size_event *space_stated_size(const struct space *space,
						    const struct vma *vma)
{
	const struct resident_size_event *size = id_map_get(&space->stated_sizes, vma->range.start);

	return size && size->end == vma->range.end ? size : NULL;
}
