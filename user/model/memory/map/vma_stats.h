/* What a set of VMAs would need in pages and translation entries, kept up to date by the change. */
#pragma once

#include <stdint.h>

/* The base-page sizes that are compared: 4K, 8K, ... 4M. */
#define PAGE_SIZES 11
#define SMALLEST_PAGE_SHIFT 12
#define PAGE_SIZE_2M 9

/* Which entry sizes the hardware offers. */
enum entry_sizes {
	ENTRIES_4K,
	ENTRIES_4K_2M,
	ENTRIES_4K_2M_1G,
	ENTRY_SIZE_SETS,
};

/* Zeroed, it describes no VMAs. */
struct vma_stats {
	uint64_t vmas, bytes;
	uint64_t pages[PAGE_SIZES];
	uint64_t by_length[ENTRY_SIZE_SETS]; /* largest entry first, on the length alone */
	uint64_t aligned[ENTRY_SIZE_SETS];   /* a large entry is aligned and inside one VMA */
};

/* Adds a VMA if @sign is 1, and takes it out again if it is -1. */
void vma_stats_count(struct vma_stats *stats, uint64_t start, uint64_t end, int sign);
void vma_stats_merge(struct vma_stats *into, const struct vma_stats *from);

static inline uint64_t compared_page_size(unsigned index)
{
	return UINT64_C(1) << (SMALLEST_PAGE_SHIFT + index);
}

static inline uint64_t vma_stats_waste(const struct vma_stats *stats, unsigned index)
{
	return stats->pages[index] * compared_page_size(index) - stats->bytes;
}

/* How many aligned blocks of 2^@shift bytes lie wholly inside [@start, @end). */
uint64_t aligned_blocks_inside(uint64_t start, uint64_t end, unsigned shift);
