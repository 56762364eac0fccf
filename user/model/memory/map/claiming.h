/* Keeps the claims of an address space in step with its pages. */
#pragma once

#include "model/memory/map/space.h"

/* Before @run, which lies in @vma, is set. A page that comes into a file's VMA is the file's. */
void claiming_follow_run(struct space *space, const struct vma *vma, const struct page_run *run);
/* The same for one page that was absent. */
void claiming_follow_touch(struct space *space, const struct vma *vma, uint64_t address);
/* A write has given the process a page of its own. Returns whether it had been shared. */
bool claiming_follow_copy(struct space *space, uint64_t address);
/* After @vma has got its pages: from @parent or, with NULL, from elsewhere in its own space. */
void claiming_follow_transfer(struct space *space, const struct vma *vma, struct space *parent);
void claiming_apply(struct space *space, const struct shared_pages_event *event);

/* Steps through the windows of a range that have resident pages. Start with @part->end set. */
bool claiming_next_window(const struct space *space, uint64_t end, struct page_run *part);

static inline uint64_t window_number(const struct space *space, uint64_t address)
{
	return address >> space->pages.page_shift >> WINDOW_SHIFT;
}
