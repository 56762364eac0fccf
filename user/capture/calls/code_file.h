/* What placing probes needs from an ELF file: its functions, their extents and its imports. */
#pragma once

#include "base/id_map.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/unwind/frame_table.h"

struct code_symbol {
	uint64_t address, size;
	const char *name;
	bool is_exported;
	bool is_selector; /* an IFUNC, which only chooses the code that will run */
};

struct extent {
	uint64_t start, end;
};

struct code_file {
	struct elf_file *elf, *debug;
	struct elf_symbols table;
	char *names;
	ARRAY(struct code_symbol) symbols; /* the functions, by address */
	struct frame_table *frames;
	bool is_go;
	struct id_map imports; /* a slot's address to its symbol's index; filled at first use */
	bool imports_are_read;
};

/* NULL unless @descriptor, which stays the caller's, is of ELF code for this processor. */
struct code_file *code_file_open(int descriptor, const char *path, uint32_t pid);
void code_file_close(struct code_file *file);

/* The function, or separate part of one, that covers @address. */
bool code_file_extent(const struct code_file *file, uint64_t address, struct extent *extent);
/* What lies within @reach of @address, in its executable segment. */
struct extent code_file_surroundings(const struct code_file *file, uint64_t address,
				     uint64_t reach);
/* The bytes, to be freed, or NULL unless they are all in one executable segment. */
uint8_t *code_file_read(const struct code_file *file, struct extent extent);

/* Whether @address is among the stubs that lead to other files. */
bool code_file_is_stub(const struct code_file *file, uint64_t address);
/* The function whose address the loader stores at @slot. */
bool code_file_import(struct code_file *file, uint64_t slot, char name[SYMBOL_NAME_SIZE]);

/* Whether the unwind table says that the function still has a frame at @address. */
bool code_file_has_frame_at(const struct code_file *file, uint64_t address);
