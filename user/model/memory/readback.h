/* Applies the read-back of a range of VMAs, and counts the operations that it shows. */
#pragma once

#include "model/memory/change.h"

void readback_apply(const struct change *change);

/* Counts operations for whoever caused the change. */
void readback_count(const struct change *change, enum operation operation, uint64_t count);
