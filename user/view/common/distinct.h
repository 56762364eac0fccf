/* Tells which VMAs repeat one of another process, as those of forked children do. */
#pragma once

#include "base/id_map.h"
#include "model/memory/map/vma.h"

/* Zeroed, it has seen none. */
struct distinct_vmas {
	struct id_map seen;
};

void distinct_vmas_deinit(struct distinct_vmas *distinct);
/* False if an earlier one was equal in start, length, permissions, name and offset. */
bool distinct_vmas_add(struct distinct_vmas *distinct, const struct vma *vma);
