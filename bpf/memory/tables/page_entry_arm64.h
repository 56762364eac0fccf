/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The bits of a page-table entry on arm64, for any page size. Only page_table.h includes this. */
#pragma once

#define DIRECT_MAP_ALIGNMENT (1ULL << 29)

#define PTE_VALID_BIT 0
#define PTE_ACCESSED_BIT 10
#define PTE_SPECIAL_BIT 56
#define PTE_TABLE (1ULL << 1)
#define PTE_READ_ONLY (1ULL << 7)
#define PTE_WRITABLE (1ULL << 51)
#define PTE_ADDRESS_MASK (((1ULL << 48) - 1) & ~(PAGE_BYTES - 1))

/* See arm64_has_old_entries(). */
#define OLD_PROTNONE_BIT 58
#define OLD_SWAP_TYPE_SHIFT 3
#define NEW_PROTNONE_BIT 11
#define NEW_SWAP_TYPE_SHIFT 6
#define SWAP_TYPE_MASK 0x1f
#define OLD_SWAP_OFFSET_SHIFT 8
#define NEW_SWAP_OFFSET_SHIFT 12
#define SWAP_OFFSET_MASK ((1ULL << 50) - 1)

/* 1 or 0. A PROT_NONE page is absent for the processor, yet resident. */
static __always_inline __u64 entry_is_mapped(__u64 entry)
{
	/* Without a branch, which the verifier would follow for each entry of a table. */
	__u64 protnone_bit =
		NEW_PROTNONE_BIT + arm64_has_old_entries() * (OLD_PROTNONE_BIT - NEW_PROTNONE_BIT);

	barrier_var(protnone_bit);
	return (entry >> PTE_VALID_BIT | entry >> protnone_bit) & 1;
}

/* For a mapped entry above the last level. */
static __always_inline bool entry_is_huge(__u64 entry)
{
	return !(entry & PTE_TABLE);
}

/* A writable page stays read-only to the processor until it is first written. */
static __always_inline bool entry_is_written(__u64 entry)
{
	return (entry & (PTE_WRITABLE | PTE_READ_ONLY)) == PTE_WRITABLE;
}

static __always_inline __u64 entry_physical(__u64 entry)
{
	return entry & PTE_ADDRESS_MASK;
}

/* For an entry that is neither mapped nor empty. */
static __always_inline __u64 entry_swap_type(__u64 entry)
{
	return entry >> (arm64_has_old_entries() ? OLD_SWAP_TYPE_SHIFT : NEW_SWAP_TYPE_SHIFT) &
	       SWAP_TYPE_MASK;
}

static __always_inline __u64 entry_swap_offset(__u64 entry)
{
	return entry >> (arm64_has_old_entries() ? OLD_SWAP_OFFSET_SHIFT : NEW_SWAP_OFFSET_SHIFT) &
	       SWAP_OFFSET_MASK;
}
