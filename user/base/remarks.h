/* What a reader has to say about a file that it could read, in whole or in part. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define REMARKS_KEPT 10

/* Zeroed, it holds none. */
struct remarks {
	bool damaged;   /* something that the file held is missing from the result */
	uint64_t count; /* including those past REMARKS_KEPT, which are only counted */
	struct error lines[REMARKS_KEPT];
};

void remarks_add(struct remarks *remarks, const char *format, ...) PRINTF_LIKE(2, 3);
