/* Applies a mapping call: what it implies before its read-back comes, and who made it. */
#pragma once

#include "model/memory/change.h"

void mapping_apply_call(const struct change *change);
void mapping_restore_creator(const struct change *change);
