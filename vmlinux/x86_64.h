/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What differs on x86-64: saved registers and page-table entries. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

/* struct pt_regs, whose layout is ABI. */
struct registers {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	__u64 orig_ax, ip, cs, flags, sp, ss;
};

/* Negative outside a system call. */
#define REGISTERS_SYSCALL(registers) ((long)(registers)->orig_ax)
#define REGISTERS_IP(registers) ((registers)->ip)
#define REGISTERS_SP(registers) ((registers)->sp)
/* Valid at a system call's exit as well as at its entry. */
#define REGISTERS_ARGUMENTS(registers)                                                             \
	{                                                                                          \
		(registers)->di, (registers)->si, (registers)->dx, (registers)->r10,               \
			(registers)->r8                                                            \
	}

#define REGISTERS_COMPAT_ARGUMENTS(registers)                                                      \
	{                                                                                          \
		(__u32)(registers)->bx, (__u32)(registers)->cx, (__u32)(registers)->dx,            \
			(__u32)(registers)->si, (__u32)(registers)->di                             \
	}

#define TS_COMPAT 0x2
#define IN_COMPAT_SYSCALL(task) ((task)->thread_info.status & TS_COMPAT)

/* The upper half of the top page table is the kernel's. */
#define USER_TOP_ENTRIES(entries) ((entries) / 2)

#define PTE_PRESENT_BIT 0
#define PTE_PROTNONE_BIT 8
#define PTE_SPECIAL_BIT 9
#define PTE_WRITABLE (1ULL << 1)
#define PTE_DIRTY (1ULL << 6)
#define PTE_HUGE (1ULL << 7)
/* Memory encryption marks entries above these bits. */
#define PTE_ADDRESS_MASK (((1ULL << 46) - 1) & ~0xfffULL)

/* 1 or 0. A PROT_NONE page is absent for the processor, yet resident. */
static inline __u64 entry_is_mapped(__u64 entry)
{
	return (entry >> PTE_PRESENT_BIT | entry >> PTE_PROTNONE_BIT) & 1;
}

/* For a mapped entry above the last level. */
static inline bool entry_is_huge(__u64 entry)
{
	return entry & PTE_HUGE;
}

static inline bool entry_is_written(__u64 entry)
{
	return (entry & (PTE_WRITABLE | PTE_DIRTY)) == (PTE_WRITABLE | PTE_DIRTY);
}

/* An absent entry holds its address inverted, as a defence against L1TF. */
static inline __u64 entry_physical(__u64 entry)
{
	return (entry >> PTE_PRESENT_BIT & 1 ? entry : ~entry) & PTE_ADDRESS_MASK;
}

/* For an entry that is neither mapped nor empty. */
static inline __u64 entry_swap_type(__u64 entry)
{
	return entry >> 59;
}
