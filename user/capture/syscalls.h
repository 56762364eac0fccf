/* Which system calls the probes trace, by this architecture's numbers. */
#pragma once

#include "bpf/control.h"

void syscalls_fill_rules(struct syscall_rule rules[SYSCALL_LIMIT], uint32_t sources);
