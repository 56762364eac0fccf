/* What one ELF file, with its debug file, says about the code at an offset. It loads lazily. */
#pragma once

#include "symbols/unwind/frame_rule.h"

struct binary;

/* Both members are the caller's to free. */
struct code_description {
	char *frame;             /* as in a stack_event */
	struct frame_rule *rule; /* NULL where the file has none */
};

/*
 * NULL unless @descriptor, which stays the caller's, is of an ELF file. Frames name the @module.
 * The debug file is looked for around @path, in the root of process @pid.
 */
struct binary *binary_open(int descriptor, const char *module, const char *path, uint32_t pid);
void binary_close(struct binary *binary);

struct code_description binary_describe(struct binary *binary, uint64_t file_offset);

/* In hex, for the caller to free; "" if it has none. */
char *binary_build_id(const struct binary *binary);

/* The memory that it holds now. */
size_t binary_bytes(const struct binary *binary);

/* The offset of the code that is @distance bytes, in memory, from @offset. False if that is no
 * code. */
bool binary_code_near(const struct binary *binary, uint64_t offset, int64_t distance,
		      uint64_t *code_offset);
