/* The files that a process has mapped as code. From procfs, as the mirror may be off or behind. */
#pragma once

#include "base/array.h"
#include "event/memory.h"

struct code_mappings {
	ARRAY(struct vma_info) vmas;
};

/* Finds none if the process is gone. */
void code_mappings_read(struct code_mappings *mappings, uint32_t pid);
void code_mappings_clear(struct code_mappings *mappings);
