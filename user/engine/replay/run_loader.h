/* Reads a file for diff: once for its end, and a second time for the moments of its peaks. */
#pragma once

#include "base/remarks.h"
#include "diff/run.h"
#include "engine/common/options.h"
#include "import/calls/kallsyms.h"

/* @run needs run_clear() even after an error. @path must outlive it. */
int run_load(struct run *run, const char *path, const struct options *options,
	     struct kallsyms *kallsyms, struct remarks *remarks, struct error *error);
