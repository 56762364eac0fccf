/* What a live trace asks the model, to check it against the kernel and to unwind stacks. */
#pragma once

#include "model/memory/pages/page_run.h"
#include "model/model.h"

struct mirror_totals {
	uint64_t vmas, vm_bytes, rss_bytes;
	uint64_t overdue_bytes; /* reclaimed from places that only a scan can find */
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

struct private_window {
	uint64_t address, end;
	struct page_bits claimed; /* the pages that are taken for a file's, or for shared */
};

/* Steps through the windows with resident pages of private mappings. Start with @window zeroed. */
bool mirror_next_private_window(const struct model *model, uint32_t pid,
				struct private_window *window);

/* A number that grows whenever faults may have gone by without events. */
uint64_t mirror_missed_faults(const struct model *model);
