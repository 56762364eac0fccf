/* Files, lines and inlined functions, from DWARF. libdw does the reading. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/frames/code.h"

struct dwarf_source;

/*
 * NULL if @debug has none, or more that is compressed than is worth inflating. @shared is the file
 * from dwz, if it has one. Both must outlast the result.
 */
struct dwarf_source *source_open(const struct elf_file *debug, const struct elf_file *shared);
void source_close(struct dwarf_source *source);

/*
 * Adds the frames at @address, or none. The outermost is called @function, unless that is NULL,
 * since a symbol's name tells more than a declaration's.
 */
void source_describe(struct dwarf_source *source, uint64_t address, const char *function,
		     const char *module, struct code_description *code);
