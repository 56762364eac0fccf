/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* 32-bit x86 calls that pass their arguments in memory, or stand for several others. */
#pragma once

#include "bpf/task/thread.h"

/*
 * Rewrites @call, of FAMILY_PACKED, as the ordinary call that it stands for, and returns the family
 * of that.
 */
int unpack_call(struct call *call);

/* What the ordinary call would have returned. */
static __always_inline long unpack_result(const struct call *call, long result)
{
	__u32 address = 0;

	if (!call->result_in_memory || result < 0)
		return result;
	bpf_probe_read_user(&address, sizeof(address), (const void *)call->arguments[3]);
	return address;
}
