/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/memory/tables/zeros.h"

#define SAMPLES_EACH 4

struct zero_search {
	__u64 address, end;
};

/* Stops at the first word that is not 0. */
GLOBAL int skip_zeros(struct zero_search *search)
{
	__u64 words[8];
	__u64 any = 0;

	if (!search || search->address >= search->end ||
	    bpf_probe_read_kernel(words, sizeof(words), (const void *)search->address))
		return STOP;
	for (int i = 0; i < 8; i++)
		any |= words[i];
	if (any)
		return STOP;
	search->address += sizeof(words);
	return CONTINUE;
}
DEFINE_REPEATABLE(skip_zeros)

GLOBAL int sample_huge_page(struct readback *readback, __u64 physical, __u32 shift)
{
	if (!readback || !readback->huge_samples_left ||
	    !((__u64)PEEK((const struct folio *)page_at(physical), mapping) & FOLIO_MAPPING_ANON))
		return 0;
	readback->huge_samples_left--;
	for (int i = 0; i < SAMPLES_EACH; i++) {
		__u64 page = shared.machine.direct_map + physical +
			     page_down(bpf_get_prandom_u32() & ((1ULL << shift) - 1));
		struct zero_search search = { page, page + PAGE_BYTES };

		REPEAT(skip_zeros, &search, PAGE_BYTES);
		shared.huge_samples++;
		shared.huge_zeros += search.address == search.end;
	}
	return 0;
}
