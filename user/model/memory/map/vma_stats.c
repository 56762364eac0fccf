#include "model/memory/map/vma_stats.h"

#include "base/macros.h"

#define LEVEL_SHIFT 9 /* each size of entry replaces 512 of the size below */
#define ENTRIES_SAVED ((1U << LEVEL_SHIFT) - 1)

uint64_t aligned_blocks_inside(uint64_t start, uint64_t end, unsigned shift)
{
	uint64_t first = align_up(start, UINT64_C(1) << shift) >> shift;

	return end >> shift > first ? (end >> shift) - first : 0;
}

void vma_stats_count(struct vma_stats *stats, uint64_t start, uint64_t end, int sign)
{
	uint64_t length = end - start;
	uint64_t by_length = length >> SMALLEST_PAGE_SHIFT;
	uint64_t aligned = by_length;

	stats->vmas += sign;
	stats->bytes += sign * length;
	for (unsigned i = 0; i < PAGE_SIZES; i++)
		stats->pages[i] += sign * (((length - 1) >> (SMALLEST_PAGE_SHIFT + i)) + 1);
	for (unsigned set = 0; set < ENTRY_SIZE_SETS; set++) {
		unsigned shift = SMALLEST_PAGE_SHIFT + set * LEVEL_SHIFT;

		if (set != ENTRIES_4K) {
			by_length -= ENTRIES_SAVED * (length >> shift);
			aligned -= ENTRIES_SAVED * aligned_blocks_inside(start, end, shift);
		}
		stats->by_length[set] += sign * by_length;
		stats->aligned[set] += sign * aligned;
	}
}

void vma_stats_merge(struct vma_stats *into, const struct vma_stats *from)
{
	into->vmas += from->vmas;
	into->bytes += from->bytes;
	for (unsigned i = 0; i < PAGE_SIZES; i++)
		into->pages[i] += from->pages[i];
	for (unsigned set = 0; set < ENTRY_SIZE_SETS; set++) {
		into->by_length[set] += from->by_length[set];
		into->aligned[set] += from->aligned[set];
	}
}
