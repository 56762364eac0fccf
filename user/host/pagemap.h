/* /proc/PID/pagemap: its entries, and the PAGEMAP_SCAN request of Linux 6.7. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGEMAP_PRESENT (UINT64_C(1) << 63)
#define PAGEMAP_SWAPPED (UINT64_C(1) << 62)
#define PAGEMAP_FILE (UINT64_C(1) << 61)
#define PAGEMAP_GUARD (UINT64_C(1) << 58)
#define PAGEMAP_EXCLUSIVE (UINT64_C(1) << 56)
#define PAGEMAP_FRAME ((UINT64_C(1) << 55) - 1)
/* In place of the frame, a swapped page has an offset above a type. */
#define PAGEMAP_SWAP_TYPE_BITS 5

/* False once the address space is gone. */
bool pagemap_read(int pagemap, uint64_t address, uint64_t *entries, size_t count);

bool pagemap_can_search(void);
/* The first present or swapped page from @start on, or @end. It is @start if that is not known. */
uint64_t pagemap_skip_absent(int pagemap, uint64_t start, uint64_t end);
/* Of @entries, read from @address, clears those of the zero page, if the kernel can tell. */
void pagemap_clear_zero_pages(int pagemap, uint64_t address, uint64_t *entries, size_t count);
