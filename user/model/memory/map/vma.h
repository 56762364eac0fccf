/* One VMA of the mirror: what the kernel says of it, its category, and what has happened in it. */
#pragma once

#include "base/range_tree.h"
#include "event/memory.h"
#include "model/memory/map/ledger.h"

#define VMA_LASTING_FLAGS (VMA_PAGES_INHERITED - 1)

enum category {
	CATEGORY_LIB,
	CATEGORY_GUARD,
	CATEGORY_FILE,
	CATEGORY_ANON,
	CATEGORIES,
};

/* Since counting started. A merge adds them up; a split shares them out by resident size. */
enum vma_counter {
	VMA_FAULTS,
	VMA_MAJOR_FAULTS,
	VMA_COPY_FAULTS,
	VMA_START_BYTES,  /* resident when counting started, or by fork */
	VMA_GAINED_BYTES, /* the first of one for each of VMA_GROWTH_CAUSES */
	VMA_COUNTERS = VMA_GAINED_BYTES + VMA_GROWTH_CAUSES,
};

struct vma {
	struct range range;
	uint64_t offset, inode;
	const char *name; /* in the model's name pool */
	uint32_t device;
	uint16_t flags;
	uint8_t category;
	bool counted; /* in the page statistics and the peaks */
	uint64_t counters[VMA_COUNTERS];
};

struct permission_text {
	char text[5];
};

struct vma_info vma_describe(const struct vma *vma);
/* Whether @vma is exactly as @info says. */
bool vma_matches(const struct vma *vma, const struct vma_info *info);
/* Whether both map the same object at the addresses that they share. */
bool vma_same_backing(const struct vma *vma, const struct vma_info *info);

enum category vma_category(const struct vma_info *info);
/* False for libraries, guards and read-only files under /usr/share. */
bool vma_counts_by_default(const struct vma_info *info);

const char *category_name(enum category category);
/* As /proc/PID/maps spells them: "rw-p". */
struct permission_text vma_permissions(uint32_t flags);

/*
 * Copies the VMAs of @event to @vmas, rounded to pages, and leaves out any that breaks the order or
 * lies outside the range. The result's range is rounded too, and may be empty.
 */
struct vmas_event vmas_normalize(const struct vmas_event *event, uint64_t page_size,
				 struct vma_info vmas[VMAS_EVENT_MAX]);
