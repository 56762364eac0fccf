#include "model/snapshot/measures.h"

#include <math.h>

#include "event/memory.h"

#define PARTS_OF_A_BYTE 1000

/*
 * pagemap has no write bit. A write to a private mapping copies the page unless it is anonymous
 * and nobody else maps it.
 */
static bool is_writable(uint32_t vma_flags, const struct snapshot_run_event *run)
{
	return vma_flags & VMA_WRITE &&
	       (vma_flags & VMA_SHARED || (!(run->flags & RUN_FILE) && run->map_count == 1));
}

struct measures measures_per_byte(const struct snapshot_mapping_event *mapping,
				  const struct snapshot_run_event *run)
{
	bool anonymous = !(run->flags & RUN_FILE);
	double effective = run->sharers ? 1.0 / run->sharers : 0;
	bool alone = (run->sharers ?: run->map_count) == 1;
	double share = run->map_count ? 1.0 / run->map_count
				      : (double)mapping->mean_share / SNAPSHOT_WHOLE_SHARE;
	struct measures byte = { .of = {
					 [MEASURE_MAPPED] = 1,
					 [MEASURE_EFFECTIVE_MAPPED] = effective,
					 [MEASURE_SOLE_MAPPED] = run->sharers == 1,
					 [MEASURE_OWN] = anonymous && alone,
				 } };

	if (run->flags & RUN_SWAPPED) {
		byte.of[MEASURE_SWAPPED] = 1;
		return byte;
	}
	byte.of[MEASURE_PHYSICAL] = share;
	if (mapping->flags & VMA_HUGETLB) {
		byte.of[MEASURE_HUGETLB] = 1;
		return byte;
	}
	byte.of[MEASURE_RESIDENT] = 1;
	byte.of[MEASURE_EFFECTIVE_RESIDENT] = effective;
	byte.of[MEASURE_WRITABLE] = is_writable(mapping->flags, run);
	byte.of[MEASURE_PSS] = share;
	byte.of[MEASURE_PHYSICAL_FILE] = anonymous ? 0 : share;
	return byte;
}

double measure_rounded(double bytes)
{
	double whole = floor(bytes);

	if (bytes <= 0)
		return 0;
	return whole + round((bytes - whole) * PARTS_OF_A_BYTE) / PARTS_OF_A_BYTE;
}

uint64_t measure_whole(double bytes)
{
	return (uint64_t)fmin(measure_rounded(bytes), (double)SNAPSHOT_MAX_BYTES);
}
