/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What differs on x86-64: the saved registers. */
#pragma once

#include <linux/types.h>

/* struct pt_regs, whose layout is ABI. */
struct registers {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	__u64 orig_ax, ip, cs, flags, sp, ss;
};

/* The part of them that a perf event gets. */
typedef struct registers user_registers;

/* Negative outside a system call. */
#define REGISTERS_SYSCALL(registers) ((long)(registers)->orig_ax)
#define REGISTERS_IP(registers) ((registers)->ip)
#define REGISTERS_GOROUTINE(registers) ((registers)->r14)
#define REGISTERS_FP(registers) ((registers)->bp)
#define REGISTERS_SP(registers) ((registers)->sp)
#define FUNCTION_ARGUMENTS(registers) { (registers)->di, (registers)->si, (registers)->dx }
#define REGISTERS_RESULT(registers) ((registers)->ax)
/* Where a function that has just been entered has its return address; 0 for not on the stack. */
#define REGISTERS_RETURN_SLOT(registers) ((registers)->sp)
#define RETURN_SLOT_BYTES 8
/* Valid at a system call's exit as well as at its entry. */
#define REGISTERS_ARGUMENTS(registers)                                                             \
	{ (registers)->di, (registers)->si, (registers)->dx, (registers)->r10, (registers)->r8 }

#define REGISTERS_COMPAT_ARGUMENTS(registers)                                                      \
	{ (__u32)(registers)->bx, (__u32)(registers)->cx, (__u32)(registers)->dx,                  \
	  (__u32)(registers)->si, (__u32)(registers)->di }

#define THREAD_POINTER(task) ((task)->thread.fsbase)

#define TS_COMPAT 0x2
#define IN_COMPAT_SYSCALL(task) ((task)->thread_info.status & TS_COMPAT)
