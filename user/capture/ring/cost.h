/* What the trace costs: vmbpf's own time and memory, and an estimate of what the targets lose. */
#pragma once

#include "capture/ring/state.h"

void cost_send(struct capture *capture);
