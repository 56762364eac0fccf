/* All that unwinding needs to know about the processor. Registers go by their DWARF numbers. */
#pragma once

#include <elf.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_FRAME_POINTER 6
#define ARCH_STACK_POINTER 7
#define ARCH_RETURN_ADDRESS 16 /* a column of the unwind table, not a real register */
#define ARCH_SAMPLED_REGISTERS 16
#define ARCH_REGISTERS 17
#define ARCH_CODE_ADDRESS_MASK UINT64_MAX
#elif defined(__aarch64__)
#define ARCH_ELF_MACHINE EM_AARCH64
#define ARCH_FRAME_POINTER 29
#define ARCH_STACK_POINTER 31
#define ARCH_RETURN_ADDRESS 30
#define ARCH_SAMPLED_REGISTERS 32
#define ARCH_REGISTERS 32
#define ARCH_CODE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1) /* drops a pointer's signature */
#else
#error "vmbpf unwinds stacks on x86-64 and arm64 only"
#endif

/* What a frame pointer points to, on both. */
struct frame_record {
	uint64_t frame_pointer, return_address;
};

/*
 * The address that an instruction at byte @at of @code puts in a register without reading memory,
 * or 0 if there is no such instruction. The code is loaded at @base.
 */
uint64_t arch_address_taken(const uint8_t *code, size_t size, size_t at, uint64_t base);
