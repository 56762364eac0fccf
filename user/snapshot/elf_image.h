/* Where an ELF file lies in an address space, and the sections and symbols in it. */
#pragma once

#include "event/event.h"
#include "symbols/elf/elf_file.h"

/* The loadable segments. A zeroed one has none, as for a file that is not ELF. */
struct elf_image {
	ARRAY(GElf_Phdr) segments;
};

struct range_request {
	uint32_t file;
	bool wanted; /* otherwise only the segments are read */
	uint64_t least_symbol_bytes;
	struct event header;
	const struct event_sink *sink;
};

/* Sends the ranges, and takes @descriptor over. Returns what is wrong with the file, or "". */
const char *elf_image_read(struct elf_image *image, int descriptor,
			   const struct range_request *request);
void elf_image_clear(struct elf_image *image);

/* A bias is what the loader added to the linker's addresses. Is @vma loaded with this one? */
bool elf_image_fits(const struct elf_image *image, const struct vma_info *vma, uint64_t bias);
/* False if there is none, as for a file that is mapped whole to be read. */
bool elf_image_find_bias(const struct elf_image *image, const struct vma_info *vma, uint64_t *bias);
/* The end of the zero-filled pages that take in the linker's @address; or 0. */
uint64_t elf_image_spill_end(const struct elf_image *image, uint64_t address);
