/* What this kernel and this user allow, found by trying it wherever that is harmless. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

struct finding {
	const char *feature, *purpose;
	bool needs_tracing; /* so it is not looked into unless the first finding is good */
	char *fault;        /* "reason: fix", or NULL if the feature is available */
};

typedef ARRAY(struct finding) findings;

/* The first finding is whether anything can be traced at all. */
findings checkup_run(void);
void findings_clear(findings *list);
