/* Where the probes go in a file that has an allocator. */
#pragma once

#include "bpf/core/control.h"
#include "capture/calls/piece.h"

struct allocator_entry {
	uint64_t offset; /* in the file */
	enum heap_shape shape;
	bool is_diverted; /* or else its ends are among the returns */
};

struct allocator {
	ARRAY(struct allocator_entry) entries; /* none if the file has no allocator */
	ARRAY(uint64_t) returns;
};

/*
 * An exception cannot pass a return address that the kernel has diverted. So a function that may
 * throw, and every function unless @may_divert, gets probes on its return instructions instead.
 */
struct allocator allocator_find(struct code_file *file, struct disassembler *disassembler,
				bool may_divert);
void allocator_clear(struct allocator *allocator);
