/* From the kernel's saved registers to the numbering that unwinding uses. */
#pragma once

#include "bpf/core/records.h"
#include "symbols/stacks.h"

#ifdef __x86_64__

#define NARROW_CODE_SEGMENT 0x23

#include "vmlinux/x86_64.h"

static inline void registers_to_sample(const __u64 words[STACK_REGISTER_WORDS],
				       struct stack_image *sample)
{
	const struct registers *saved = (const void *)words;
	const uint64_t by_dwarf_number[] = {
		saved->ax,  saved->dx,  saved->cx,  saved->bx,  saved->si,  saved->di,
		saved->bp,  saved->sp,  saved->r8,  saved->r9,  saved->r10, saved->r11,
		saved->r12, saved->r13, saved->r14, saved->r15, saved->ip,
	};

	sample->ip = saved->ip;
	sample->sp = saved->sp;
	sample->is_narrow = (uint16_t)saved->cs == NARROW_CODE_SEGMENT;
	__builtin_memcpy(sample->registers, by_dwarf_number, sizeof(by_dwarf_number));
}

#else

#include "vmlinux/arm64.h"

/* The kernel saves them in that order already. */
static inline void registers_to_sample(const __u64 words[STACK_REGISTER_WORDS],
				       struct stack_image *sample)
{
	const user_registers *saved = (const void *)words;

	sample->ip = saved->pc;
	sample->sp = saved->sp;
	__builtin_memcpy(sample->registers, words, sizeof(saved->x) + sizeof(saved->sp));
}

#endif
