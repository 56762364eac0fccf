/* The part of space.h that keeps what a runtime says of its regions. */
#include "model/memory/map/space.h"

#define MAX_LABELS 256

void space_label(struct space *space, const struct region_event *region)
{
	ARRAY_FOR_EACH(known, &space->regions)
		if (known->start == region->start) {
			*known = *region;
			return;
		}
	if (space->regions.count < MAX_LABELS)
		ARRAY_PUSH(&space->regions, *region);
}

const struct region_event *space_label_at(const struct space *space, uint64_t address)
{
	ARRAY_FOR_EACH(region, &space->regions)
		if (address >= region->start && address < region->end)
			return region;
	return NULL;
}
