/*
 * Leaves a frame of x86-64 code that has neither unwind tables nor a frame pointer, as musl's. An
 * epilogue nearby says how large the frame is, and counts only if that leads to just after a call.
 */
#pragma once

#include "symbols/unwind/unwind.h"

struct code_source {
	/* False unless all of the bytes are executable code. */
	bool (*read)(void *context, uint64_t address, void *into, size_t size);
	void *context;
};

enum unwind_result unwinder_guess(struct unwinder *unwinder, const struct code_source *code);
/* Whether the bytes before @address can be a call instruction. */
bool follows_call(const struct code_source *code, uint64_t address);
