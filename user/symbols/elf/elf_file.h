/*
 * An ELF file's segments and sections, and checked reads of its bytes. Only the headers are kept in
 * memory. The file is read, never mapped, so cutting it short cannot raise SIGBUS.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct elf_section {
	const char *name;
	GElf_Shdr header;
};

struct elf_file {
	int descriptor;
	GElf_Ehdr header;
	ARRAY(GElf_Phdr) segments;
	ARRAY(struct elf_section) sections; /* by index; a file may have none */
	char *section_names;
};

struct build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[64];
};

/* NULL unless it is little-endian ELF. Takes @descriptor over either way; -1 is allowed. */
struct elf_file *elf_file_open(int descriptor);
void elf_file_close(struct elf_file *elf);

/* All of the bytes, or false. */
bool elf_file_read(const struct elf_file *elf, uint64_t offset, void *into, size_t size);

/* The same by the address that the linker gave. */
bool elf_file_read_at(const struct elf_file *elf, uint64_t address, void *into, size_t size);
/* Another handle on the same file. */
struct elf_file *elf_file_reopen(const struct elf_file *elf);

/* These give the first match that has bytes in the file, or NULL. */
const GElf_Shdr *elf_file_section(const struct elf_file *elf, const char *name);
const GElf_Phdr *elf_file_segment(const struct elf_file *elf, uint32_t type);

/* A section's bytes, inflated if need be, to be freed. NULL if unreadable or over @limit. */
uint8_t *elf_file_load_section(const struct elf_file *elf, const GElf_Shdr *section, size_t limit,
			       size_t *size);

/* Between file offsets and the addresses that the linker gave. False if no segment covers it. */
bool elf_file_address_of(const struct elf_file *elf, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const struct elf_file *elf, uint64_t address, uint64_t *offset);

/* What is added to its addresses, if its code is mapped at @start from @offset. */
bool elf_file_load_bias(const struct elf_file *elf, uint64_t start, uint64_t offset,
			uint64_t *bias);

struct build_id elf_file_build_id(const struct elf_file *elf);
