/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * CPython's frames, and once for each code object what it takes to name them. All is copied at the
 * event, so a function is named even if its process is gone before the reader wakes.
 */
#include "bpf/stack/runtimes.h"

#define CODE_SLOTS 16384
/* A thread's values for its first pthread keys, one of which is the interpreter's state. */
#define THREAD_KEYS 32
#define GLIBC_FIRST_VALUE 0x318
#define GLIBC_VALUE_STRIDE 16
#define MUSL_VALUES 128
/* These have held since 3.3. */
#define OBJECT_LENGTH 16
#define BYTES_DATA 32
#define TEXT_STATE 32
#define TEXT_KIND(state) ((state) >> 2 & 7)
#define TEXT_IS_COMPACT(state) ((state) >> 5 & 1)
#define TEXT_IS_ASCII(state) ((state) >> 6 & 1)
/* A frame with this owner or a higher one is a marker on the C stack. */
#define OWNED_BY_C 3
#define REFERENCE_TAG_BITS 7ULL
#define SHORT_LINES_BYTES 512

/* The keys of code objects that the reader knows, by their low bits. */
__u64 announced_code[CODE_SLOTS];

static __always_inline bool holds_own_state(const struct python_walk *walk, __u64 slot)
{
	__u64 state = user_word(slot);

	return state && user_word(state + walk->layout.thread_id) ==
				THREAD_POINTER(bpf_get_current_task_btf());
}

/* The state names its thread, which proves it, and no address in the interpreter is needed. */
GLOBAL __u64 find_thread_state(struct python_walk *walk)
{
	__u64 self = THREAD_POINTER(bpf_get_current_task_btf());

	if (!walk || !self)
		return 0;
	if (holds_own_state(walk, walk->state_slot))
		return user_word(walk->state_slot);

	__u64 musl_values = user_word(self + MUSL_VALUES);

#pragma nounroll
	for (__u64 try = 0; try < 2 * THREAD_KEYS; try++) {
		walk->state_slot =
			try % 2 ? musl_values + try / 2 * sizeof(__u64)
				: self + GLIBC_FIRST_VALUE + try / 2 * GLIBC_VALUE_STRIDE;
		if (holds_own_state(walk, walk->state_slot))
			return user_word(walk->state_slot);
	}
	return 0;
}

GLOBAL int copy_text(struct python_text *text, const struct python_walk *walk, __u64 object)
{
	if (!text || !walk)
		return false;

	__u64 state = user_word(object + TEXT_STATE);
	__u64 whole = user_word(object + OBJECT_LENGTH) * TEXT_KIND(state);
	__u64 size = at_most(whole, PYTHON_TEXT_BYTES);
	__u64 start = object +
		      (TEXT_IS_ASCII(state) ? walk->layout.ascii_text : walk->layout.compact_text);

	text->size = size;
	text->character_bytes = TEXT_KIND(state);
	return TEXT_IS_COMPACT(state) &&
	       !bpf_probe_read_user(text->bytes, size, (const void *)(start + whole - size));
}

static __always_inline bool send_code_with(const struct thread *thread, __u64 object, __u64 key,
					   __u64 lines_size, const __u64 room)
{
	const struct python_walk *walk = &thread->python;
	struct extra_record *record = reserve_extra(sizeof(struct python_code) + room);

	if (!record)
		return false;

	struct python_code *code = (void *)record->bytes;
	__u64 lines = user_word(object + walk->layout.code_lines) + BYTES_DATA;

	begin_extra(record, thread, sizeof(*code) + room);
	code->kind = EXTRA_PYTHON_CODE;
	code->key = key;
	code->first_line = user_word(object + walk->layout.code_first_line);
	lines_size = at_most(lines_size, room);
	code->lines_size =
		bpf_probe_read_user(code->lines, lines_size, (const void *)lines) ? 0 : lines_size;
	if (!copy_text(&code->name, walk, user_word(object + walk->layout.code_name)) ||
	    !copy_text(&code->file, walk, user_word(object + walk->layout.code_file))) {
		ring_discard(record);
		return false;
	}
	ring_submit(record);
	return true;
}

/* Returns its key, or 0. A freed object's address is soon another's, so the key has its parts too.
 */
GLOBAL __u64 announce_code(const struct thread *thread, __u64 object)
{
	if (!thread)
		return 0;

	const struct python_layout *layout = &thread->python.layout;
	__u64 lines = user_word(object + layout->code_lines);
	__u64 key = mix(mix(thread->process_stamp, object), lines);

	key = mix(mix(key, user_word(object + layout->code_name)),
		  user_word(object + layout->code_file));
	key = mix(key, (__u32)user_word(object + layout->code_first_line)) | 1ULL << 63;
	if (announced_code[key % CODE_SLOTS] == key)
		return key;

	__u64 size = user_word(lines + OBJECT_LENGTH);

	/* A reservation's size must be a constant. */
	if (size <= SHORT_LINES_BYTES
		    ? !send_code_with(thread, object, key, size, SHORT_LINES_BYTES)
		    : !send_code_with(thread, object, key, size, PYTHON_LINES_BYTES))
		return 0;
	announced_code[key % CODE_SLOTS] = key;
	return key;
}

static __always_inline __s32 instruction_of(const struct python_walk *walk, __u64 code)
{
	__u64 word = user_word(walk->frame + walk->layout.frame_instruction);

	if (walk->layout.code_instructions)
		return word - (code + walk->layout.code_instructions);
	return walk->layout.minor < 10 ? word : 2 * (__s32)word;
}

static __always_inline __u64 take_anchor(struct python_walk *walk)
{
	__u64 anchor = walk->cframe ?: 1;

	if (walk->layout.frame_owner ||
	    (walk->layout.frame_is_entry &&
	     !(__u8)user_word(walk->frame + walk->layout.frame_is_entry)))
		return 0;
	if (walk->cframe)
		walk->cframe = user_word(walk->cframe + walk->layout.cframe_previous);
	return anchor;
}

GLOBAL int copy_python_frame(struct thread *thread)
{
	if (!thread || !thread->python.frame)
		return STOP;

	struct python_walk *walk = &thread->python;
	const struct python_layout *layout = &walk->layout;
	struct python_frame *copy =
		&walk->copy.frames[at_most(walk->copy.count++, PYTHON_MAX_FRAMES - 1)];
	__u64 code = user_word(walk->frame + layout->frame_code) & ~REFERENCE_TAG_BITS;

	if (layout->frame_owner && (__u8)user_word(walk->frame + layout->frame_owner) >= OWNED_BY_C)
		*copy = (struct python_frame){ .anchor = walk->frame };
	else
		*copy = (struct python_frame){ announce_code(thread, code), take_anchor(walk),
					       instruction_of(walk, code), 0 };
	walk->frame = user_word(walk->frame + layout->frame_previous);
	return CONTINUE;
}
DEFINE_REPEATABLE(copy_python_frame)

/* The frames wait in the thread's state, as their code objects must be in the ring before them. */
GLOBAL int send_python_frames(struct thread *thread)
{
	const struct capture_recipe *recipe = own_recipe();

	if (!thread || !recipe || !recipe->python.minor)
		return 0;

	const struct python_layout *layout = &recipe->python;
	struct python_walk *walk = &thread->python;

	walk->layout = *layout;

	__u64 state = find_thread_state(walk);

	if (!state)
		return 0;
	walk->cframe = layout->thread_cframe ? user_word(state + layout->thread_cframe) : 0;
	walk->frame = user_word(layout->thread_frame ? state + layout->thread_frame
						     : walk->cframe + layout->cframe_frame);
	walk->copy.kind = EXTRA_PYTHON_FRAMES;
	walk->copy.count = 0;
	REPEAT(copy_python_frame, thread, PYTHON_MAX_FRAMES);

	struct extra_record *record = reserve_extra(sizeof(walk->copy));

	if (!record)
		return 0;
	begin_extra(record, thread, sizeof(walk->copy));
	bpf_probe_read_kernel(record->bytes, sizeof(walk->copy), &walk->copy);
	ring_submit(record);
	return 0;
}
