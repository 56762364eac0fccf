/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Where a call's facts are at its first instruction, and again at its last. */
#pragma once

#include "bpf/common.h"

#if defined(ARCH_x86_64)

#define REGISTERS_GOROUTINE(registers) ((registers)->r14)

static __always_inline __u64 return_address_in(const struct registers *registers)
{
	__u64 address = 0;

	bpf_probe_read_user(&address, sizeof(address), (const void *)REGISTERS_SP(registers));
	return address;
}

#elif defined(ARCH_aarch64)

#define REGISTERS_GOROUTINE(registers) ((registers)->x[28])

static __always_inline __u64 return_address_in(const struct registers *registers)
{
	return registers->x[30] & ((1ULL << 48) - 1); /* without its signature */
}

#endif
