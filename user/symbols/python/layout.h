/* Which CPython a file holds, and where that keeps its frames. */
#pragma once

#include "symbols/frames/runtime.h"

/* The minor version of Python 3 in the file: 0 for none, and 8 for any before 3.9. */
unsigned python_version_in(const struct elf_file *elf, const char *name);

/* Returns NULL, or why there is none. */
const char *python_layout_of(const struct elf_file *elf, unsigned minor,
			     struct python_layout *layout);
