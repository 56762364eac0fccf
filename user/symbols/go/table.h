/*
 * The table by which a Go program unwinds and names its own stacks, which stripping leaves in. It
 * is read from the file piece by piece. This knows the formats of Go 1.18 and of 1.20 onwards.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/frames/code.h"

struct go_table;

bool go_is_in(const struct elf_file *elf);

/* NULL if there is none in a known format. @elf must outlast it, and the caller frees it. */
struct go_table *go_table_open(const struct elf_file *elf);

/* False if @address is in no Go function. @table may be NULL. */
bool go_table_describe(const struct go_table *table, uint64_t address, const char *module,
		       struct code_description *code);
