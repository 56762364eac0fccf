/*
 * How to get from a frame to its caller at one instruction: a row of an unwind table, worked out
 * by libdw once and kept in a form that is quick to apply.
 */
#pragma once

#include "symbols/elf/arch.h"
#include "symbols/unwind/frame_entry.h"

/* As a base: the canonical frame address, which is the caller's stack pointer. */
#define BASE_CFA ARCH_REGISTERS
#define MAX_CFA_OPERATIONS 16

/* target = base + offset, or what the stack holds at that address. */
struct recipe {
	uint8_t target, base;
	bool loads;
	int32_t offset;
};

/* One step of a DWARF expression. */
struct operation {
	uint8_t atom;
	int64_t operand;
};

struct frame_rule {
	bool is_outermost;
	bool is_signal; /* the "caller" was interrupted, and made no call */
	uint8_t operation_count, recipe_count;
	uint64_t lost;                      /* registers that cannot be recovered, as a bit mask */
	struct recipe cfa;                  /* unless there are operations */
	const struct operation *operations; /* in the same allocation */
	struct recipe recipes[];            /* a register without one keeps its value */
};

/* Both give a rule to be freed. The first gives NULL if the entry is malformed or beyond us. */
struct frame_rule *frame_rule_compile(const struct frame_section *excerpt,
				      const struct frame_entry *entry, uint64_t address);
struct frame_rule *frame_rule_outermost(void);

/*
 * For a frame of @size bytes above the stack pointer. The two others say how far below its end the
 * return address and the caller's frame pointer are saved, or 0 if they are not.
 */
struct frame_rule *frame_rule_fixed(int32_t size, int32_t return_address, int32_t frame_pointer);

size_t frame_rule_bytes(const struct frame_rule *rule);
