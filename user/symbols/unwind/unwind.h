/* Steps from a frame to its caller, over a copy of the stack. It trusts none of the bytes. */
#pragma once

#include "symbols/unwind/frame_rule.h"
#include "symbols/unwind/image.h"

struct unwinder {
	const struct stack_image *sample;
	uint64_t ip;
	bool ip_is_exact;
	uint64_t known; /* which of the registers hold this frame's values, as a bit mask */
	uint64_t registers[BASE_CFA + 1];
};

enum unwind_result {
	UNWIND_STEPPED,
	UNWIND_FINISHED, /* the frame was the outermost */
	UNWIND_LOST,
};

void unwinder_init(struct unwinder *unwinder, const struct stack_image *sample);

/* An address inside the frame's current instruction; a return address is already past it. */
static inline uint64_t unwinder_address(const struct unwinder *unwinder)
{
	return unwinder->ip - !unwinder->ip_is_exact;
}

/* Without a @rule, it follows the frame pointer. */
enum unwind_result unwinder_step(struct unwinder *unwinder, const struct frame_rule *rule);

/* A word of the copy, in the thread's own width. False if it is not there. */
bool unwinder_read(const struct unwinder *unwinder, uint64_t address, uint64_t *word);

/* 0 if it is not known. */
static inline uint64_t unwinder_register(const struct unwinder *unwinder, unsigned number)
{
	return unwinder->known >> number & 1 ? unwinder->registers[number] : 0;
}

/* The word @offset bytes from the frame pointer; 0 if it is not known. */
static inline uint64_t unwinder_slot(const struct unwinder *unwinder, int offset)
{
	uint64_t word = 0;

	unwinder_read(unwinder, unwinder_register(unwinder, ARCH_FRAME_POINTER) + offset, &word);
	return word;
}
