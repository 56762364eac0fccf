/*
 * Finds the function at an address. The code is indexed in slices, each when it is first asked
 * about, so time and memory follow the code that runs rather than the size of the binary.
 */
#pragma once

#include "base/id_map.h"
#include "symbols/elf/elf_symbols.h"

/* Set the symbols and zero the rest. */
struct function_index {
	struct elf_symbols symbols;
	struct id_map slices;
	size_t bytes;
};

/* Leaves the index usable. */
void function_index_clear(struct function_index *index);

/* Offers @choice each name of the innermost function that covers @address. */
void function_index_find(struct function_index *index, uint64_t address,
			 struct alias_choice *choice);
