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

/* The threads that the model takes to be alive. The caller frees the result. */
uint32_t *mirror_list_threads(const struct model *model, uint32_t pid, size_t *count);
bool mirror_has_thread(const struct model *model, uint32_t pid, uint32_t tid);

/* Whether the model already holds all that a VMA or page event says. */
bool mirror_agrees(const struct model *model, const struct event *event);
/* The first page of private anonymous memory that a page event would take away, if any. */
bool mirror_first_dropped_page(const struct model *model, const struct event *event,
			       uint64_t *address);
