/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Writes inside a huge page raise no fault, so only its contents tell how much of it is used. */
#pragma once

#include "bpf/memory/tables/readback.h"

/* Counts how many of a few base pages in the huge one at @physical hold nothing but zeros. */
int sample_huge_page(struct readback *readback, __u64 physical, __u32 shift);
