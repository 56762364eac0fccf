/* All that placing probes needs to know about the processor's instructions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow {
	FLOW_ONWARD,
	FLOW_CALL,
	FLOW_TRAP,
	FLOW_RETURN,
	FLOW_JUMP,         /* to the target */
	FLOW_BRANCH,       /* to the target, or onward */
	FLOW_JUMP_BY_SLOT, /* to the address that is stored at the target */
	FLOW_JUMP_BY_TABLE,
	FLOW_JUMP_BY_POINTER,
};

struct instruction {
	uint64_t address;
	uint64_t target; /* for FLOW_ONWARD, the address that it reads or takes; 0 for none */
	uint8_t size;
	uint8_t flow;
	bool is_padding;
	bool is_locked;        /* by a prefix, which glibc jumps over while it has one thread */
	bool is_unsafe;        /* kernels refuse a probe on it, or can run it wrongly under one */
	bool moves_frame;      /* it may change the stack pointer or the return address */
	bool spoils_arguments; /* it may change one of the first three */
	bool may_fault, only_compares;
	bool is_emulated; /* a probe on it needs no single step, which costs ten times as much */
};

/* How far above the stack pointer the caller's is, on entry. */
#if defined(__x86_64__)
#define ENTRY_FRAME_BYTES 8
#else
#define ENTRY_FRAME_BYTES 0
#endif

struct disassembler;

/* Decodes the instruction at @address, which follows the one that it decoded last. */
bool instruction_decode(struct disassembler *disassembler, const uint8_t *code, size_t size,
			uint64_t address, struct instruction *instruction);

/* Where the @size bytes at @address would lead if they were a direct jump; 0 if they cannot be. */
uint64_t instruction_as_jump(const uint8_t *code, size_t size, uint64_t address);
