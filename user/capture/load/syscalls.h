/* Tells the probes how to handle each system call. */
#pragma once

#include <stdint.h>

#include "bpf/core/control.h"

void syscalls_fill_rules(struct syscall_rules rules[SYSCALL_LIMIT], uint32_t sources);
/* The part of that for 32-bit calls. */
void syscalls_fill_compat_rules(struct syscall_rules rules[SYSCALL_LIMIT], uint32_t sources);
