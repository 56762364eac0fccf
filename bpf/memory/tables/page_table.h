/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Walking a process's page tables through the kernel's direct map of physical memory. It takes no
 * lock, so it never delays the target, and it skips what is empty, however much is reserved.
 */
#pragma once

/* The unit tests walk made-up tables, and bring their own stand-ins for this. */
#ifdef __bpf__
#include "bpf/core/kernel.h"
#endif

#ifdef ARCH_x86_64
#include "bpf/memory/tables/page_entry_x86_64.h"
#else
#include "bpf/memory/tables/page_entry_arm64.h"
#endif

#define MIN_TABLE_LEVELS 2
#define MAX_TABLE_LEVELS 5
#define TABLE_BITS (settings.page_shift - 3)
#define TABLE_ENTRIES (1ULL << TABLE_BITS)

/* Where a walk ended: at a page, at a huge page, or at an entry that maps nothing. */
struct table_entry {
	__u64 value;
	__u64 address; /* of the entry itself */
	__u32 shift;   /* log2 of the bytes that it spans */
};

static __always_inline struct table_entry walk_tables_masked(__u64 top_table, __u64 address,
							     __u64 physical_mask)
{
	struct table_entry entry = { .shift = shared.machine.top_shift };
	__u64 table = top_table;

	for (int level = 0; level < MAX_TABLE_LEVELS; level++) {
		entry.address =
			table + (address >> entry.shift & (TABLE_ENTRIES - 1)) * sizeof(__u64);
		entry.value = peek_word(entry.address);
		if (entry.shift <= settings.page_shift || !entry_is_mapped(entry.value) ||
		    entry_is_huge(entry.value))
			break;
		table = shared.machine.direct_map + (entry.value & physical_mask);
		entry.shift -= TABLE_BITS;
	}
	return entry;
}

static __always_inline struct table_entry walk_tables(__u64 mm, __u64 address)
{
	return walk_tables_masked(top_table_of(mm), address, PTE_ADDRESS_MASK);
}

/*
 * Whether a walk leads to @word at @address. It is masked, so that a wrong guess at the direct map
 * reads only near RAM and never from a device's registers.
 */
static __always_inline bool walk_finds(__u64 top_table, __u64 address, __u64 word,
				       __u64 physical_limit)
{
	__u64 mask = (physical_limit - 1) & PTE_ADDRESS_MASK;
	struct table_entry entry = walk_tables_masked(top_table, address, mask);
	__u64 within = (1ULL << entry.shift) - 1;

	return entry_is_mapped(entry.value) &&
	       peek_word(shared.machine.direct_map +
			 ((entry.value & mask & ~within) | (address & within))) == word;
}

/* Supposes that the tables have so many levels. Returns false if no address is that wide. */
static __always_inline bool assume_levels(__u32 levels)
{
	shared.machine.top_shift = settings.page_shift + (levels - 1) * TABLE_BITS;
	return shared.machine.top_shift < 64;
}

/* 1 or 0. The kernel marks as special what smaps leaves out: the zero page and device memory. */
static __always_inline __u64 entry_is_counted(__u64 value)
{
	return entry_is_mapped(value) & ~(value >> PTE_SPECIAL_BIT);
}

/* The huge zero page lacks that mark before 6.17, but it alone belongs to no file or process. */
static __always_inline bool entry_is_resident(const struct table_entry *entry)
{
	return entry_is_counted(entry->value) &&
	       (entry->shift <= settings.page_shift || entry_is_written(entry->value) ||
		frame_has_owner(entry_physical(entry->value) >> entry->shift << entry->shift));
}
