/* The commands of the vmbpf program, and what each needs of its command line. */
#pragma once

#include "cli/options/command.h"

/* The trace comes first, and a zeroed one last. */
extern const struct command commands[];
