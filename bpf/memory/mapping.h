/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The system calls that can change the map. Each function acts for the current thread. */
#pragma once

#include "bpf/task/thread.h"

/* Whether the arguments make it a call that is traced, for those that do many jobs. */
int mapping_call_matters(const struct call *call);
int mapping_call_enter(struct thread *thread);
int mapping_call_exit(struct thread *thread);
/* The last chance to see what left or came with no event, before the address space goes. */
int audit_before_exit(struct thread *thread);
