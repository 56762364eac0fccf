/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Reads resident pages back from the page tables. */
#include "bpf/memory/tables/page_table.h"
#include "bpf/memory/tables/readback.h"
#include "bpf/memory/tables/zeros.h"

/*
 * The highest swap types are no swap: a marker, and pages that are being moved but still count. The
 * marker's type differs between kernels, but it holds a few flags where the others hold a frame.
 */
#define LARGEST_MARKER 15
#define SWAP_TYPE_FIRST_SPECIAL 23
#define MAX_SKIPS 64

GLOBAL __u32 classify_unmapped(__u64 entry)
{
	if (!entry || entry_is_mapped(entry))
		return 0;
	if (entry_swap_type(entry) < SWAP_TYPE_FIRST_SPECIAL)
		return 1 << GROUP_ENTRIES;
	return entry_swap_offset(entry) > LARGEST_MARKER;
}

/* Bit n is set if entry n of the group is resident, and bit 16 + n if it is swapped. */
GLOBAL __u32 classify_group(struct readback *readback, __u64 address)
{
	if (!readback)
		return 0;

	const volatile __u64 *entries =
		readback->entries; /* or the compiler copies all to the stack */
	__u32 bits = 0;
	__u64 unmapped = 0;
	__u64 takes_untouched = readback->takes_untouched;

	bpf_probe_read_kernel(readback->entries, sizeof(readback->entries), (const void *)address);
#pragma unroll
	for (int i = 0; i < GROUP_ENTRIES; i++) {
		__u64 entry = entries[i];

		bits |= (entry_is_counted(entry) & (entry >> PTE_ACCESSED_BIT | takes_untouched))
			<< i;
		unmapped |= entry & (entry_is_mapped(entry) - 1);
		barrier_var(bits);
		barrier_var(unmapped);
	}
	if (!unmapped)
		return bits;
#pragma nounroll
	for (int i = 0; i < GROUP_ENTRIES; i++)
		bits |= classify_unmapped(entries[i]) << i;
	return bits;
}

/* Lists the pages from the record's mapped_start, whose entry is at @entry_address, to its end. */
GLOBAL int list_pages(struct pages_record *record, struct readback *readback, __u64 entry_address)
{
	if (!record)
		return 0;

	__u64 first = (record->mapped_start >> settings.page_shift) % RECORD_WINDOW_PAGES;
	__u64 last = first + ((record->end - record->mapped_start) >> settings.page_shift) - 1;
	__u64 window = entry_address - first * sizeof(__u64);

	for (__u64 group = 0; group < RECORD_WINDOW_PAGES / GROUP_ENTRIES; group++) {
		__u32 bits = 0;

		/*
		 * Unsigned, so one test covers both ends, and the verifier learns nothing to track.
		 */
		if (group - first / GROUP_ENTRIES <= last / GROUP_ENTRIES - first / GROUP_ENTRIES)
			bits = classify_group(readback,
					      window + group * GROUP_ENTRIES * sizeof(__u64));
		record->resident[group] = bits;
		record->swapped[group] = bits >> GROUP_ENTRIES;
	}
	return 0;
}

/* A run of empty entries in one table above the last level. */
struct empty_run {
	__u64 entry_address;
	__u64 span, position, end;
};

GLOBAL int skip_empty_entries(struct empty_run *run)
{
	if (!run)
		return STOP;
	for (int i = 0; i < GROUP_ENTRIES; i++) {
		run->entry_address += sizeof(__u64);
		run->position += run->span;
		if (run->position >= run->end || !(run->entry_address & (PAGE_BYTES - 1)) ||
		    peek_word(run->entry_address))
			return STOP;
	}
	return CONTINUE;
}
DEFINE_REPEATABLE(skip_empty_entries)

/* Takes one step from the record's mapped_start: over empty space, or to the record's end. */
GLOBAL int describe_pages(struct pages_record *record, struct readback *readback)
{
	if (!record || !readback || record->mapped_start >= readback->end)
		return STOP;

	__u64 address = record->mapped_start;
	struct table_entry entry = walk_tables(readback->mm, address);
	__u64 span = 1ULL << entry.shift;

	if (entry.shift <= settings.page_shift) {
		record->end =
			MIN((address | (RECORD_WINDOW_PAGES * PAGE_BYTES - 1)) + 1, readback->end);
		list_pages(record, readback, entry.address);
		return STOP;
	}
	if (entry_is_resident(&entry) &&
	    (entry.value >> PTE_ACCESSED_BIT | readback->takes_untouched) & 1) {
		record->end = MIN((address | (span - 1)) + 1, readback->end);
		record->huge_shift = entry.shift;
		sample_huge_page(readback, entry_physical(entry.value) & ~(span - 1), entry.shift);
		return STOP;
	}

	struct empty_run run = { entry.address, span, address & ~(span - 1), readback->end };

	REPEAT(skip_empty_entries, &run, TABLE_ENTRIES);
	record->mapped_start = record->end = MIN(run.position, readback->end);
	return CONTINUE;
}

GLOBAL int send_pages_record(struct readback *readback)
{
	if (!readback || readback->position >= readback->end || !readback->budget)
		return STOP;

	struct pages_record *record = ring_reserve(sizeof(*record), PRIORITY_MAPPINGS);

	if (!record) {
		readback->outcome = READBACK_RING_FULL;
		return STOP;
	}
	record_begin(record, RECORD_PAGES, readback->sender);
	record->cause = readback->cause;
	record->huge_shift = 0;
	record->start = record->mapped_start = record->end = readback->position;
	for (int skips = 0; skips < MAX_SKIPS && describe_pages(record, readback) == CONTINUE;
	     skips++)
		;
	if (!readback_holds(readback)) {
		ring_discard(record);
		return STOP;
	}
	readback->position = record->end;
	readback->budget--;
	ring_submit(record);
	return CONTINUE;
}
