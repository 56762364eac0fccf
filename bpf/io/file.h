/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The system calls of I/O. Each function acts for the current thread. */
#pragma once

#include "bpf/task/thread.h"

int io_call_enter(struct thread *thread);
int io_call_exit(struct thread *thread);

/* Learns of the call that the thread is in, if no hook on its entry has. */
int io_notice_call(struct thread *thread);
/* The file that the current thread's I/O call acts on, or 0; of a transfer's two, the @written. */
__u64 file_of_call(const struct thread *thread, bool written);
