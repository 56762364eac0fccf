/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * While a task reads or changes a map's entry by system call, the kernel skips the programs of perf
 * events on its CPU, even if the task is preempted meanwhile. The targets' faults would be lost, so
 * the reader has a program do it instead.
 */
#pragma once

#include "bpf/core/common.h"

/* Returns whether it worked. */
static __always_inline bool run_errand(void *map, const __u32 value_size)
{
	struct errand *errand = &shared.errand;

	if (errand->type == ERRAND_PUT)
		return !bpf_map_update_elem(map, errand->key, errand->value, BPF_ANY);
	if (errand->type == ERRAND_DELETE)
		return !bpf_map_delete_elem(map, errand->key);

	const void *value = bpf_map_lookup_elem(map, errand->key);

	return value && !bpf_probe_read_kernel(errand->value, value_size, value);
}

#define DEFINE_ERRAND(map)                                                                         \
	_Static_assert(sizeof(*(map).key) <= sizeof(shared.errand.key) &&                          \
			       sizeof(*(map).value) <= sizeof(shared.errand.value),                \
		       "an entry of " #map " is too large for an errand");                         \
	SEC("raw_tp") int map##_errand(void *context __attribute__((unused)))                      \
	{                                                                                          \
		return run_errand(&(map), sizeof(*(map).value));                                   \
	}
