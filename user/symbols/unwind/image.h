/* What unwinding starts from: a copy of a thread's state, and a way to look into its map. */
#pragma once

#include <stddef.h>

#include "event/memory.h"
#include "event/trace.h"

#define STACK_REGISTERS 32

struct stack_image {
	uint32_t pid;
	uint64_t ip, sp;
	bool ip_is_exact;     /* a fault, as opposed to just after a system call instruction */
	const uint8_t *bytes; /* from sp upward */
	size_t size;
	/*
	 * By DWARF number; the stack pointer's is ignored.
	 * x86-64: rax rdx rcx rbx rsi rdi rbp rsp r8 ... r15. arm64: x0 ... x30 sp.
	 */
	uint64_t registers[STACK_REGISTERS];
};

struct vma_finder {
	/*
	 * The VMA that holds the address at the time of the sample. Its name must stay valid until
	 * stacks_identify returns.
	 */
	bool (*find)(void *context, uint32_t pid, uint64_t address, struct vma_info *vma);
	void *context;
};

struct module_listener {
	void (*hear)(void *context, const struct module_event *module);
	void *context;
};
