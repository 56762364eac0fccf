/* What the user asks to have probed. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/error.h"

#define MAX_PATTERNS 256

struct probe_pattern {
	char *text;           /* as typed */
	char *file;           /* a glob for the file that holds the function, or NULL for any */
	const char *function; /* a name or a glob; the end of the text */
	bool kernel;
	/* "b" of "kernel:a,b", which is the kernel's if it has such a function. */
	bool after_kernel;
};

/* A zeroed one asks for nothing. */
struct probe_request {
	ARRAY(struct probe_pattern) patterns;
	bool hold_everybody; /* stop any process that gets new code until its probes are placed */
};

/* Adds a list of [FILE:]FUNCTION and kernel:FUNCTION. */
int probe_request_add(struct probe_request *request, const char *list, struct error *error);
void probe_request_clear(struct probe_request *request);

/* The glob matches the whole @path, its last component, or that up to a dot: "libc". */
bool pattern_matches_file(const struct probe_pattern *pattern, const char *path);
/* A C++ name also matches without its last template arguments or its ABI tag. */
bool pattern_matches_name(const struct probe_pattern *pattern, const char *name);
