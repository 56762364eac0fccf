/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What the probes capture for a language's runtime, beside the thread's own stack. These types are
 * shared with user/symbols/, which makes frames of them.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

enum extra_kind {
	EXTRA_GO_STACK,      /* belongs to the thread's next stack */
	EXTRA_PYTHON_FRAMES, /* likewise */
	EXTRA_V8_FUNCTIONS,  /* likewise */
	EXTRA_PYTHON_CODE,   /* comes before the first frame that uses its key */
};

#define GO_STACK_BYTES 4096

/* The goroutine's stack if the thread is on its system stack, and otherwise the system stack. */
struct go_stack {
	__u32 kind, size;
	__u64 sp, ip; /* the ip is 0 for the system stack */
	__u8 bytes[GO_STACK_BYTES];
};

/* Where one version of CPython keeps things: each an offset, and 0 where the version lacks it. */
/* clang-format off */
#define PYTHON_OFFSETS(X) \
	X(thread_id) X(thread_frame) X(thread_cframe) X(cframe_frame) X(cframe_previous) \
	X(frame_previous) X(frame_code) X(frame_instruction) X(frame_is_entry) X(frame_owner) \
	X(code_name) X(code_file) X(code_first_line) X(code_lines) X(code_instructions) \
	X(ascii_text) X(compact_text)
/* clang-format on */

#define PYTHON_OFFSET_MEMBER(name) __u16 name;

struct python_layout {
	__u16 minor; /* of the version */
	PYTHON_OFFSETS(PYTHON_OFFSET_MEMBER)
};

/* What the probes are to capture in one process. */
struct capture_recipe {
	struct python_layout python; /* its version is 0 for none */
	bool has_v8;
};

#define V8_MAX_FUNCTIONS 96

/* A young function soon moves, but the shared information that it points to stays. */
struct v8_functions {
	__u32 kind, count;
	struct v8_function {
		__u64 address;
		__u64 fields[2]; /* one of which is that pointer */
	} functions[V8_MAX_FUNCTIONS];
};

#define V8_FIRST_FIELD 24

#define PYTHON_MAX_FRAMES 96

struct python_frame {
	__u64 code_key; /* 0 for a mere marker, or if the code could not be sent */
	/* If one run of the interpreter's loop began with this frame: an address in its C frame,
	 * or 1. */
	__u64 anchor;
	__s32 instruction; /* in bytes */
	__u32 padding;
};

struct python_frames {
	__u32 kind, count;
	struct python_frame frames[PYTHON_MAX_FRAMES];
};

#define PYTHON_TEXT_BYTES 256
#define PYTHON_LINES_BYTES 16384

struct python_text {
	__u16 size, character_bytes;
	__u8 bytes[PYTHON_TEXT_BYTES]; /* its end, if it is longer */
};

struct python_code {
	__u32 kind, lines_size;
	__u64 key;
	__s32 first_line;
	struct python_text name, file;
	__u8 lines[]; /* the table of line numbers */
};
