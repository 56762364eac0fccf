/* Whether this kernel and this user can run the probes, and what to do if not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct kernel_features {
	bool direct_loads;
	bool collapse_tracepoint;
	uint32_t missing_sources; /* those whose tracepoints the kernel lacks */
};

int requirements_check(struct kernel_features *features, struct error *error);

/* Explains an errno from loading or attaching. Returns -1. */
int requirements_explain(int error_number, const char *step, struct error *error);
