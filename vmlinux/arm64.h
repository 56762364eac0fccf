/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What differs on arm64: the saved registers. */
#pragma once

#include <linux/types.h>

/* struct user_pt_regs, whose layout is ABI. It is all that a perf event gets. */
typedef struct {
	__u64 x[31], sp, pc, pstate;
} user_registers;

/* How struct pt_regs begins. */
struct registers {
	__u64 x[31], sp, pc, pstate;
	__u64 orig_x0;
	__s32 syscallno;
};

/* Negative outside a system call. */
#define REGISTERS_SYSCALL(registers) ((long)(registers)->syscallno)
#define REGISTERS_IP(registers) ((registers)->pc)
#define REGISTERS_GOROUTINE(registers) ((registers)->x[28])
#define REGISTERS_FP(registers) ((registers)->x[29])
#define REGISTERS_SP(registers) ((registers)->sp)
#define FUNCTION_ARGUMENTS(registers) { (registers)->x[0], (registers)->x[1], (registers)->x[2] }
#define REGISTERS_RESULT(registers) ((registers)->x[0])
#define REGISTERS_RETURN_SLOT(registers) 0
#define RETURN_SLOT_BYTES 0
/* Valid at a system call's exit as well as at its entry. */
#define REGISTERS_ARGUMENTS(registers)                                                             \
	{ (registers)->orig_x0, (registers)->x[1], (registers)->x[2], (registers)->x[3],           \
	  (registers)->x[4] }
#define REGISTERS_COMPAT_ARGUMENTS REGISTERS_ARGUMENTS

/* The kernel saves it only when the thread leaves the CPU, so it may be stale. */
#define THREAD_POINTER(task) ((void)(task), 0ULL)

#define TIF_32BIT 22
#define IN_COMPAT_SYSCALL(task) ((task)->thread_info.flags >> TIF_32BIT & 1)
