/* Applies the events about what memory is used for. */
#pragma once

#include "model/memory/change.h"

void usage_apply(const struct change *change);
