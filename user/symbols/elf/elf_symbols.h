/* Streams an ELF symbol table, which can be many megabytes, and reads names one at a time. */
#pragma once

#include "symbols/elf/elf_file.h"

/* Room for a name as the linker sees it; a longer one is cut. */
#define SYMBOL_NAME_SIZE 1024

struct elf_symbols {
	const struct elf_file *elf;
	const GElf_Shdr *entries, *names;
};

/* @section is ".symtab" or ".dynsym". False if the file has no such table. */
bool elf_symbols_find(struct elf_symbols *symbols, const struct elf_file *elf, const char *section);

/* Visits each symbol that the file defines, in the table's order. */
void elf_symbols_visit(const struct elf_symbols *symbols,
		       void (*visit)(void *context, const GElf_Sym *symbol), void *context);

/* The name for an st_name, without its version; "" if it cannot be read. */
void elf_symbols_name(const struct elf_symbols *symbols, uint32_t name_offset,
		      char name[SYMBOL_NAME_SIZE]);

/* The best of several names for one address. A zeroed one is empty. */
struct alias_choice {
	char name[SYMBOL_NAME_SIZE];
	unsigned binding;
};

/* Keeps the name that a programmer is likeliest to have written: malloc, not __libc_malloc. */
void alias_choice_offer(struct alias_choice *choice, const struct elf_symbols *symbols,
			uint32_t name_offset, unsigned binding);

/* Visits each exported symbol with its name, which takes one read of the names, not one for each.
 */
void elf_symbols_visit_exports(const struct elf_file *elf,
			       void (*visit)(void *context, const char *name,
					     const GElf_Sym *symbol),
			       void *context);

struct wanted_export {
	const char *name;
	uint64_t address, size; /* 0 if it is not there */
};

/* @wanted ends with one that has no name. */
void elf_symbols_look_up(const struct elf_file *elf, struct wanted_export *wanted);
