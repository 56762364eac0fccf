/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The functions in V8's frames, which all keep a frame pointer. The reader does the rest. */
#include "bpf/stack/runtimes.h"

#define FUNCTION_SLOT 16
#define MAX_FRAMES 256
#define MAX_FRAME_BYTES (1 << 20)
#define SEARCHED_WORDS 256
#define LINKS_TO_PROVE_CHAIN 4

static __always_inline bool lies_above(__u64 address, __u64 other)
{
	return address - other - 1 < MAX_FRAME_BYTES && address % 8 == 0;
}

GLOBAL int starts_chain(__u64 frame, __u64 below)
{
	for (int link = 0; link < LINKS_TO_PROVE_CHAIN; link++) {
		if (!lies_above(frame, below))
			return false;
		below = frame;
		frame = user_word(frame);
	}
	return true;
}

/* The C library uses the register for other things, but has then saved it on the stack. */
GLOBAL __u64 innermost_frame(void)
{
	const struct registers *registers =
		(const void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	__u64 sp = REGISTERS_SP(registers);
	__u64 frame = REGISTERS_FP(registers);

#pragma nounroll
	for (__u64 word = 0; word < SEARCHED_WORDS; word++) {
		if (starts_chain(frame, sp - 1))
			return frame;
		frame = user_word(sp + word * sizeof(word));
	}
	return 0;
}

/* Returns the next frame, or 0. */
GLOBAL __u64 copy_v8_function(struct v8_functions *copy, __u64 frame)
{
	__u64 function = user_word(frame - FUNCTION_SLOT);
	__u64 next = user_word(frame);

	if (!copy || copy->count >= V8_MAX_FUNCTIONS)
		return 0;

	struct v8_function *entry = &copy->functions[at_most(copy->count, V8_MAX_FUNCTIONS - 1)];

	entry->address = function;
	if (function & 1 && !bpf_probe_read_user(entry->fields, sizeof(entry->fields),
						 (const void *)(function - 1 + V8_FIRST_FIELD)))
		copy->count++;
	return lies_above(next, frame) ? next : 0;
}

GLOBAL int send_v8_functions(const struct thread *thread)
{
	const struct capture_recipe *recipe = own_recipe();
	__u64 frame = recipe && recipe->has_v8 ? innermost_frame() : 0;

	if (!thread || !frame)
		return 0;

	struct extra_record *record = reserve_extra(sizeof(struct v8_functions));

	if (!record)
		return 0;

	struct v8_functions *copy = (void *)record->bytes;

	begin_extra(record, thread, sizeof(*copy));
	copy->kind = EXTRA_V8_FUNCTIONS;
	copy->count = 0;
#pragma nounroll
	for (int frames = 0; frames < MAX_FRAMES && frame; frames++)
		frame = copy_v8_function(copy, frame);
	ring_submit(record);
	return 0;
}
