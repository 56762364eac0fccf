/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Learning what the probes need to know about this machine, from the tracer's own task. */
#pragma once

#include "bpf/core/kernel.h"

/* Fills shared.machine. Returns 0 if the page tables cannot be read. */
int calibrate(__u64 task);
