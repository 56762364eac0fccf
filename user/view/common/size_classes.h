/* The distribution of sizes of VMAs, or of the holes between them. */
#pragma once

#include "model/memory/map/space.h"

#define SIZE_CLASSES 64

/* Ranges by size. Class n holds those from 2^n bytes up to 2^(n+1). Zeroed, it has none. */
struct size_classes {
	uint64_t count, bytes, largest;
	uint64_t count_of[SIZE_CLASSES], bytes_of[SIZE_CLASSES];
};

/* @bytes is not 0. */
void size_classes_add(struct size_classes *classes, uint64_t bytes);
void size_classes_add_holes(struct size_classes *holes, const struct space *space);
