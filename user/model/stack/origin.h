/* Whose code asked for a change to the map, judged by the names of functions and modules. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum origin {
	ORIGIN_LINKER,
	ORIGIN_ALLOCATOR,
	ORIGIN_LIBC,
	ORIGIN_APPLICATION,
	ORIGIN_KERNEL,
	ORIGIN_UNKNOWN,
	ORIGINS,
};

const char *origin_name(enum origin origin);

/* @frames are those of a stack_event. */
enum origin origin_of_frames(const char *const *frames, uint32_t depth);
/* Whether a frame is in the C library, the dynamic linker or an allocator. */
bool frame_is_runtime(const char *frame);
bool frame_is_allocator(const char *frame);
/* What follows the function's name, or the whole of a nameless frame. */
const char *frame_module(const char *frame);
size_t frame_function_length(const char *frame);
/* @prefixes ends with NULL. */
bool starts_with_any(const char *text, const char *const *prefixes);
/* Of a call made from code in the file @path. This cannot tell libc from those who call it. */
enum origin origin_of_module(const char *path);
