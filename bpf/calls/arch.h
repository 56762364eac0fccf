/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What differs between processors: where a call's facts are, and how a child starts. */
#pragma once

#include "bpf/core/kernel.h"

#if defined(ARCH_x86_64)

#define CHILD_PASSES_SYS_EXIT true

static __always_inline __u64 return_address_in(const struct registers *registers)
{
	__u64 address = 0;

	bpf_probe_read_user(&address, sizeof(address), (const void *)REGISTERS_SP(registers));
	return address;
}

#elif defined(ARCH_aarch64)

#define CHILD_PASSES_SYS_EXIT false

static __always_inline __u64 return_address_in(const struct registers *registers)
{
	return registers->x[30] & ((1ULL << 48) - 1); /* without its signature */
}

#endif
