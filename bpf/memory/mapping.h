/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The system calls that can change the map. Each function acts for the current thread. */
#pragma once

#include "bpf/task/thread.h"

#include <linux/mman.h>

/* Whether the arguments make it a call that is traced, for those that do many jobs. */
int mapping_call_matters(const struct call *call);
int mapping_call_enter(struct thread *thread);
int mapping_call_exit(struct thread *thread);
/* The last chance to see what left or came with no event, before the address space goes. */
int audit_before_exit(struct thread *thread);
#define ADVICE_GUARD_INSTALL 102 /* newer than the headers of the oldest supported build system */

/* Advice that acts on pages never splits a VMA. */
static __always_inline bool advice_moves_pages(__u32 advice)
{
	return advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE ||
	       (advice >= MADV_COLD && advice <= MADV_COLLAPSE) || advice == MADV_HWPOISON ||
	       advice == ADVICE_GUARD_INSTALL;
}
