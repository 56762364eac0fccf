/* Debug information can be gigabytes, so it is mapped; and someone may cut the file short
 * meanwhile. */
#pragma once

#include <stdbool.h>

/* False if @work was abandoned, as it read past the end of a mapped file. */
bool guard_mapped_reads(void (*work)(void *context), void *context);
