/* How far a word is from a name that may have been meant. */
#pragma once

#include <stddef.h>

#define EDIT_DISTANCE_MAX_WORD 128

/* Levenshtein's distance; @word is shorter than EDIT_DISTANCE_MAX_WORD. */
size_t edit_distance(const char *name, const char *word);
