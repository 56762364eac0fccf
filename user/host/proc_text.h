/* The text files of procfs that a snapshot reads. */
#pragma once

#include "base/array.h"
#include "event/event.h"
#include "host/procfs.h"

#define CMDLINE_BYTES 4096

struct listed_vma {
	struct vma_info info;
	/* From smaps: */
	uint64_t present_bytes, swapped_bytes, pss_bytes;
};

/* A zeroed one is empty. */
struct vma_list {
	ARRAY(struct listed_vma) vmas;
	bool sized; /* it was read from smaps */
};

/* Those that the kernel lacks are 0. */
void proc_read_meminfo(uint64_t counters[MEMORY_COUNTERS]);

/* False if there is no such task. */
bool proc_read_status(uint32_t pid, struct proc_status *status);
/* To be freed; "" if unknown. */
char *proc_read_cmdline(uint32_t thread);

/* In address order even if the map changes meanwhile. False, with errno, if it cannot be opened. */
bool proc_read_vmas(uint32_t thread, bool sized, struct vma_list *list);
void vma_list_clear(struct vma_list *list);
