/* The mappings that a maps or smaps file lists, gathered and put in order. */
#pragma once

#include "base/array.h"
#include "base/input.h"
#include "base/remarks.h"
#include "event/usage.h"

/* Four times the highest vm.max_map_count that distributions set. */
#define MAPS_MAX_MAPPINGS (4 << 20)

struct listed_mapping {
	struct vma_info vma;
	uint64_t line;
	bool sized; /* smaps gave its Rss */
	uint64_t resident_bytes, huge_bytes, swapped_bytes, hugetlb_bytes;
	struct mapping_use_event use;
};

/* Zeroed, it is empty. */
struct maps_list {
	ARRAY(struct listed_mapping) mappings; /* in address order, none overlapping */
	uint64_t kernel_page_size;             /* the smallest that smaps gave, or 0 */
	bool has_uses;
};

/* A line that cannot be read is left out, with a remark. Clear the list even after an error. */
int maps_list_read(struct maps_list *list, struct input *input, struct remarks *remarks,
		   struct error *error);
void maps_list_clear(struct maps_list *list);
