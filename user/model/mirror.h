/* What a live trace asks the model, to check it against the kernel and to unwind stacks. */
#pragma once

#include "model/model.h"

struct mirror_totals {
	uint64_t vmas, vm_bytes, rss_bytes;
};

/* False if there is no live process with that pid. */
bool mirror_totals(const struct model *model, uint32_t pid, struct mirror_totals *totals);

/* The first VMA that ends above @address. Its name is valid until the next event. */
bool mirror_next_vma(const struct model *model, uint32_t pid, uint64_t address,
		     struct vma_info *vma);

/* Whether the model already holds all that a VMA or page event says. */
bool mirror_agrees(const struct model *model, const struct event *event);
