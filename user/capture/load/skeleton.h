/* Include this before a generated skeleton. */
#pragma once

#include <stdlib.h>

/* The analyzer takes it that no function of a system header frees memory, as a skeleton's do. */
#ifdef __clang_analyzer__
void *untracked_calloc(size_t count, size_t size);
#define calloc untracked_calloc
#endif
