/* The words that options accept, and what to say about one that is not among them. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Gives the name at each index in turn, and NULL after the last. */
typedef const char *name_list(size_t index);

name_list view_names, format_names, stack_mode_names, peak_names, detail_names, generated_names;
/* In these, the index is the number of a bit in a mask. */
name_list source_names, kind_names;

/* The index of @word, in either case. The error lists the valid words, calling each a @noun. */
int choices_find(name_list *names, const char *noun, const char *word, struct error *error);

/* The names with commas between them; the caller frees it. */
char *choices_join(name_list *names);

/* The name that @word is a slip of the fingers for, or NULL. */
const char *choices_nearest(name_list *names, const char *word);
