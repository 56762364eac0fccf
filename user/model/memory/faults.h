/* Applies page faults, which are by far the commonest events. */
#pragma once

#include "model/memory/change.h"

void faults_apply(const struct change *change);

/* What a fault would be called if it were applied to @space now. */
enum fault_kind faults_classify(const struct space *space, const struct fault_event *fault);
