/* What one ELF file, with its debug file, says about the code at an offset. It loads lazily. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/frames/code.h"
#include "symbols/unwind/frame_rule.h"

struct binary;

/*
 * NULL unless @descriptor, which stays the caller's, is of an ELF file. Frames name the @module.
 * The debug file is looked for around @path, in the root of process @pid.
 */
struct binary *binary_open(int descriptor, const char *module, const char *path, uint32_t pid);
void binary_close(struct binary *binary);

/* Whether a debug file could add lines to its frames. */
bool binary_wants_debug_file(struct binary *binary);
/* Takes both over, in place of any that it has found itself. @shared is from dwz, and may be NULL.
 */
void binary_adopt_debug_file(struct binary *binary, struct elf_file *debug,
			     struct elf_file *shared);

/* It has at least one frame, and is the caller's to clear. */
struct code_description binary_describe(struct binary *binary, uint64_t file_offset);

const struct elf_file *binary_elf(const struct binary *binary);
/* In hex, for the caller to free; "" if it has none. */
char *binary_build_id(const struct binary *binary);

/* The memory that it holds now. */
size_t binary_bytes(const struct binary *binary);

/* The offset of the code that is @distance bytes, in memory, from @offset. False if that is no
 * code. */
bool binary_code_near(const struct binary *binary, uint64_t offset, int64_t distance,
		      uint64_t *code_offset);
