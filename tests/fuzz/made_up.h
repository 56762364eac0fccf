/*
 * A made-up process, and the library that it maps, which hold the same bytes. Random bytes would
 * fail a runtime's first check, so a fuzzer builds a small sound heap, and its input says how to
 * damage that. The process answers process_vm_readv() for any pid.
 */
#pragma once

#include "symbols/frames/runtime.h"

/* Empties it. */
void made_up_begin(void);
/* Returns the address of a copy of @bytes, or of zeros for NULL. */
uint64_t made_up_put(const void *bytes, size_t size);
uint64_t made_up_text(const char *text);
/* Makes the next address a multiple of @alignment. */
void made_up_align(size_t alignment);
void made_up_set(uint64_t address, uint64_t word);
void made_up_export(const char *name, uint64_t address, uint64_t size);
/* The library has room for two. */
void made_up_section(const char *name, uint64_t address, uint64_t size);

#define WORDS(...) made_up_put((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))
#define BYTES(...) made_up_put((uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

/* Overwrites what the input says to, and returns the library, for the caller to close. */
struct elf_file *made_up_damage(const uint8_t *data, size_t size);
/*
 * Undamaged, the process must give the frames @expected, as "text:line " each. Otherwise the fuzzer
 * no longer reaches the code that it is for.
 */
void made_up_expect(const struct trail *trail, const char *expected);
