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
