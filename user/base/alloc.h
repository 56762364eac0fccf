/*
 * Allocation that does not return on failure. Linux overcommits, so a lack of memory ends a process
 * at a page fault rather than here, and a log is readable after either. Sizes that come from a file
 * are checked against a limit before they get this far.
 */
#pragma once

#include <stddef.h>

#include "base/macros.h"

void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((malloc, returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* One zeroed object. */
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))
