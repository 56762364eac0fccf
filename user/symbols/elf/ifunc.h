/*
 * Public names for glibc's processor-specific routines. The symbol "memset" is a resolver that
 * returns one of several implementations, which have no symbols in a stripped library. A resolver
 * of glibc's takes the address of no other function, so its code tells which they are.
 */
#pragma once

#include "symbols/elf/elf_symbols.h"

struct ifunc_target {
	uint64_t address;
	uint32_t name_offset;
	uint32_t binding;
};

/* A zeroed one is empty. */
struct ifunc_targets {
	struct elf_symbols symbols;
	ARRAY(struct ifunc_target) targets;
};

/* Finds none unless @module, a base name, is that of glibc. */
void ifunc_targets_init(struct ifunc_targets *ifuncs, const struct elf_file *elf,
			const char *module);
void ifunc_targets_deinit(struct ifunc_targets *ifuncs);

/* Offers @choice the name of each resolver that can return the function starting at @start. */
void ifunc_targets_find(const struct ifunc_targets *ifuncs, uint64_t start,
			struct alias_choice *choice);
