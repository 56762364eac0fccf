/* Reads the memory of a running process. What cannot be read is zeros. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Between these two, small reads share the blocks that they lie in, and so may be as old as the
 * first call. Naming a frame takes dozens of words, most of them near each other.
 */
void target_begin_reading(void);
void target_end_reading(void);

bool target_read(uint32_t pid, uint64_t address, void *into, size_t size);
/* An unsigned number of up to 8 bytes. */
uint64_t target_number(uint32_t pid, uint64_t address, size_t size);
/* A copy with a NUL after it, to be freed; or NULL, also if @size is above @limit. */
void *target_copy(uint32_t pid, uint64_t address, uint64_t size, uint64_t limit);
/* Text that ends with a NUL, cut to @size. */
bool target_text(uint32_t pid, uint64_t address, char *text, size_t size);
/* False once the process has lost its address space. */
bool target_is_readable(uint32_t pid);

static inline uint64_t target_word(uint32_t pid, uint64_t address)
{
	return target_number(pid, address, sizeof(uint64_t));
}

static inline int32_t target_int(uint32_t pid, uint64_t address)
{
	return (int32_t)target_number(pid, address, sizeof(int32_t));
}
