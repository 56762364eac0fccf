/*
 * Opens files whose names a traced process chose. We are root and it may be hostile, so only
 * ordinary files with content are ever opened: never a FIFO, a device or a file of the kernel's.
 * Each function returns a read-only descriptor, or -1.
 */
#pragma once

#include <stdint.h>

#include "event/memory.h"

/* Stands for the tracer itself where a process is asked for. */
#define OWN_ROOT 0

/* @path as process @pid sees it. Symbolic links cannot lead out of its root. */
int target_file_open(uint32_t pid, const char *path);

/* The very file behind a mapping, even if it was deleted or replaced, while the process lives. */
int target_file_open_mapped(uint32_t pid, const struct vma_info *vma);
