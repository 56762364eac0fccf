/*
 * Finds a function's entry in .eh_frame or .debug_frame. Where the linker left a search table, as
 * it nearly always does, that is searched in the file and nothing is kept in memory. For 1,000
 * addresses in libLLVM this takes 0.6 of the time of libdw's own search, and 0.04 of the memory.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/unwind/frame_entry.h"

struct frame_table;

/* Both give NULL if the file has no such table that can be used. */
struct frame_table *frame_table_open_eh(const struct elf_file *elf);
struct frame_table *frame_table_open_debug(const struct elf_file *elf);

/* These three accept NULL as an empty table. */
void frame_table_close(struct frame_table *table);
size_t frame_table_bytes(const struct frame_table *table);

/*
 * Makes @excerpt an .eh_frame that holds only the entry for @address and its CIE. The caller frees
 * its bytes if this returns true.
 */
bool frame_table_find(const struct frame_table *table, uint64_t address,
		      struct frame_section *excerpt, struct frame_entry *entry);
