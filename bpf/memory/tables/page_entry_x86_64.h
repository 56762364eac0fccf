/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The bits of a page-table entry on x86-64. Only page_table.h includes this. */
#pragma once

#define DIRECT_MAP_ALIGNMENT (1ULL << 30)

#define PTE_PRESENT_BIT 0
#define PTE_ACCESSED_BIT 5
#define PTE_PROTNONE_BIT 8
#define PTE_SPECIAL_BIT 9
#define PTE_WRITABLE (1ULL << 1)
#define PTE_DIRTY (1ULL << 6)
#define PTE_HUGE (1ULL << 7)
/* Memory encryption marks entries above these bits. */
#define PTE_ADDRESS_MASK (((1ULL << 46) - 1) & ~0xfffULL)

/* 1 or 0. A PROT_NONE page is absent for the processor, yet resident. */
static __always_inline __u64 entry_is_mapped(__u64 entry)
{
	return (entry >> PTE_PRESENT_BIT | entry >> PTE_PROTNONE_BIT) & 1;
}

/* For a mapped entry above the last level. */
static __always_inline bool entry_is_huge(__u64 entry)
{
	return entry & PTE_HUGE;
}

static __always_inline bool entry_is_written(__u64 entry)
{
	return (entry & (PTE_WRITABLE | PTE_DIRTY)) == (PTE_WRITABLE | PTE_DIRTY);
}

/* An absent entry holds its address inverted, as a defence against L1TF. */
static __always_inline __u64 entry_physical(__u64 entry)
{
	return (entry >> PTE_PRESENT_BIT & 1 ? entry : ~entry) & PTE_ADDRESS_MASK;
}

/* For an entry that is neither mapped nor empty. */
static __always_inline __u64 entry_swap_type(__u64 entry)
{
	return entry >> 59;
}

static __always_inline __u64 entry_swap_offset(__u64 entry)
{
	return ~entry << 5 >> 14;
}
