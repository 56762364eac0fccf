/* Takes a runtime through its steps, over the made-up process. */
#pragma once

#include "made_up.h"

struct trial {
	const struct runtime *runtime;
	void *state;
	struct elf_file *library;
	struct symbols_listener listener;
	struct sites sites;
	struct trail trail;
};

/* Takes @library over. False if the runtime does not take it; end the trial either way. */
bool trial_begin(struct trial *trial, const struct runtime *runtime, const char *name,
		 struct elf_file *library);
/* Adds what the runtime shows for a frame of generated code. The stack is around @frame_pointer. */
void trial_name(struct trial *trial, struct stack_image sample, uint64_t frame_pointer);
/* See made_up_expect(). */
void trial_end(struct trial *trial, const char *expected);
